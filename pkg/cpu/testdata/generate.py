"""Writes cases/*.jsonl: one-op MIL programs with results from PyTorch and NumPy.

Run it with torch, torchvision and numpy installed. Each line of a file is one
case. A torch tensor among an op's arguments becomes an input of the program;
anything else becomes a literal.
"""

import itertools
import json
import math
import pathlib

import numpy as np
import torch
import torch.nn.functional as F
import torchvision

DTYPES = {"float32": "fp32", "float16": "fp16", "float64": "fp32", "int64": "int32"}
rng = None
cases = []


class Narrow:
    """A literal or a result of a type that NumPy lacks, such as uint4."""

    def __init__(self, dtype, values):
        self.dtype, self.values = dtype, np.asarray(values)


def typed(value):
    if isinstance(value, Narrow):
        return value.dtype, value.values
    array = value.detach().numpy() if torch.is_tensor(value) else np.asarray(value)
    return DTYPES.get(array.dtype.name, array.dtype.name), array


def mil_type(value):
    dtype, array = typed(value)
    return f"tensor<{dtype}, {list(array.shape)}>" if array.ndim else dtype


def literal(value):
    if isinstance(value, str):
        return f'string("{value}")'
    return f"{mil_type(value)}({json.dumps(typed(value)[1].tolist()).replace('Infinity', 'inf')})"


def record(value):
    dtype, array = typed(value)

    def short(v):
        if not isinstance(v, float):
            return int(v)
        return float(f"{v:.7g}") if math.isfinite(v) else str(v)

    return {"dtype": dtype, "shape": list(array.shape), "data": [short(v) for v in array.ravel().tolist()]}


def case(op, want, opset="ios18", **args):
    inputs = {}

    def operand(name, value):
        if isinstance(value, tuple):
            return "(" + ", ".join(operand(f"{name}{i}", v) for i, v in enumerate(value)) + ")"
        if torch.is_tensor(value):
            inputs[name] = value
            return name
        return literal(value)

    call = ", ".join(f"{name} = {operand(name, v)}" for name, v in args.items() if v is not None)
    results = {f"out{i}": v for i, v in enumerate(want if isinstance(want, tuple) else (want,))}

    def declare(values):
        return ", ".join(f"{mil_type(v)} {name}" for name, v in values.items())

    cases.append({
        "name": f"{op}_{1 + sum(c['op'] == op for c in cases)}",
        "op": op,
        "mil": f"program(1.3) {{ func main<{opset}>({declare(inputs)}) {{ {declare(results)} = {op}({call}); }} -> ({', '.join(results)}); }}",
        "atol": 1e-5 if any(typed(v)[0] == "fp32" for v in results.values()) else 0,
        "rtol": 1e-5 if any(typed(v)[0] == "fp32" for v in results.values()) else 0,
        "inputs": {name: record(v) for name, v in inputs.items()},
        "expected": {name: record(v) for name, v in results.items()},
    })


def floats(*shape, low=-2.0, high=2.0):
    """Eighths, which are short to write."""
    return torch.tensor(rng.integers(int(low * 8), int(high * 8) + 1, shape) / 8, dtype=torch.float32)


def ints(*shape, low=-9, high=9):
    return torch.tensor(rng.integers(low, high + 1, shape), dtype=torch.int32)


def distinct(*shape):
    return torch.tensor(rng.permutation(math.prod(shape)).reshape(shape) - 5, dtype=torch.float32)


def const(tensor):
    return None if tensor is None else tensor.detach().numpy()


def elementwise():
    x = floats(7)
    for op in "abs atan ceil cos cosh erf exp exp2 floor sign sin sinh square tan tanh relu sigmoid".split():
        case(op, getattr(torch, op)(x), x=x)
    unit, positive = floats(7, low=-0.875, high=0.875), floats(7, low=0.125)
    for op in ["acos", "asin", "atanh"]:
        case(op, getattr(torch, op)(unit), x=unit)
    case("sqrt", positive.sqrt(), x=positive)
    for op, f in [("log", torch.log), ("rsqrt", torch.rsqrt), ("inverse", torch.reciprocal)]:
        case(op, f(positive + 0.5), x=positive, epsilon=0.5)
    halves = torch.arange(-5, 6) / 2
    case("round", halves.round(), x=halves)
    wide = torch.tensor([-200, -20, -1.5, 0, 0.5, 7, 20, 200])
    for op in ["relu6", "silu", "softplus", "softsign", "sigmoid"]:
        case(op, getattr(F, op)(wide), x=wide)
    case("elu", F.elu(x, 0.75), x=x, alpha=0.75)
    case("leaky_relu", F.leaky_relu(x, 0.25), x=x, alpha=0.25)
    case("thresholded_relu", torch.where(halves >= 1, halves, 0), x=halves, alpha=1.0)
    case("clamped_relu", F.leaky_relu(x, 0.25).clamp(max=1), x=x, alpha=0.25, beta=1.0)
    case("linear_activation", 3 * x - 1, x=x, alpha=3.0, beta=-1.0)
    case("scaled_tanh", 2 * torch.tanh(x / 2), x=x, alpha=2.0, beta=0.5)
    case("sigmoid_hard", F.hardsigmoid(wide), x=wide, alpha=1 / 6, beta=0.5)
    case("clip", x.clamp(-0.5, 1), x=x, alpha=-0.5, beta=1.0)
    case("gelu", F.gelu(wide), x=wide)
    case("gelu", F.gelu(wide, approximate="tanh"), x=wide, mode="TANH_APPROXIMATION")
    case("gelu", wide * torch.sigmoid(1.702 * wide), x=wide, mode="SIGMOID_APPROXIMATION")
    image, alpha, beta = floats(2, 3, 2), floats(3), floats(3)
    case("prelu", F.prelu(image, alpha), x=image, alpha=const(alpha))
    case("softplus_parametric", alpha[:, None] * F.softplus(beta[:, None] * image), x=image, alpha=const(alpha), beta=const(beta))
    for axis in [0, 1, -1]:
        case("softmax", (image * 60).softmax(axis), x=image * 60, axis=axis)

    big = torch.tensor([2**24 + 1, -(2**24) - 3, 46341, 7, -7, 0], dtype=torch.int32)
    for op in ["abs", "sign", "square"]:
        case(op, getattr(torch, op)(big), x=big)
    case("threshold", big.clamp(min=5), x=big, alpha=5)
    for source, dtype in [(x * 3, torch.int32), (x, torch.bool), (big, torch.float32), (big, torch.int8), (big, torch.uint8), (big, torch.int16), (x > 0, torch.float32)]:
        case("cast", source.to(dtype), x=source, dtype=typed(source.to(dtype))[0])

    binary = dict(add=torch.add, sub=torch.sub, mul=torch.mul, maximum=torch.maximum, minimum=torch.minimum,
                  floor_div=torch.floor_divide, mod=torch.remainder, equal=torch.eq, not_equal=torch.ne,
                  greater=torch.gt, greater_equal=torch.ge, less=torch.lt, less_equal=torch.le)
    a, b = floats(2, 1, 3), torch.tensor([[0.75], [-1.25]])
    divisors = torch.tensor([2**24, 2, -46341, -2, 7, 5], dtype=torch.int32)
    for op, f in binary.items():
        case(op, f(a, b), x=a, y=b)
        case(op, f(big, divisors), x=big, y=divisors)
    case("real_div", b / positive, x=b, y=positive)
    case("sub", 1.5 - a, x=1.5, y=a)
    case("pow", positive ** torch.tensor([[2], [-0.5], [3]]), x=positive, y=torch.tensor([[2], [-0.5], [3]]))
    bases, exponents = torch.tensor([3, -7, 0, 2], dtype=torch.int32), torch.tensor([19, 3, 0, 30], dtype=torch.int32)
    case("pow", bases**exponents, x=bases, y=exponents)
    p, q = torch.tensor([[True], [False]]), torch.tensor([True, False])
    for op in ["logical_and", "logical_or", "logical_xor"]:
        case(op, getattr(torch, op)(p, q), x=p, y=q)
    case("logical_not", ~p, x=p)
    case("select", torch.where(p, a, b), cond=p, a=a, b=b)


def reduction():
    x, n = floats(2, 3, 2, low=0.125), ints(2, 3, 2) + 2**24
    reducers = dict(
        sum=np.sum, mean=np.mean, prod=np.prod, max=np.max, min=np.min,
        l1_norm=lambda v, **k: np.abs(v).sum(**k), l2_norm=lambda v, **k: np.sqrt(np.square(v).sum(**k)),
        sum_square=lambda v, **k: np.square(v).sum(**k), log_sum=lambda v, **k: np.log(v.sum(**k)),
        log_sum_exp=lambda v, **k: np.logaddexp.reduce(v, **k))
    for name, f in reducers.items():
        source = x if name == "log_sum" else x - 1
        case("reduce_" + name, f(const(source), axis=(0, 2), keepdims=True), x=source, axes=[-1, 0], keep_dims=True)
        case("reduce_" + name, f(const(source), axis=None), x=source)
    for name in ["sum", "max", "min", "l1_norm"]:
        case("reduce_" + name, reducers[name](const(n), axis=1), x=n, axes=[1])
    x = distinct(2, 5, 3)
    for name in ["argmax", "argmin"]:
        case("reduce_" + name, getattr(x, name)(1, keepdim=True), x=x, axis=1, keep_dims=True)
        case("reduce_" + name, const(getattr(n, name)(-1)).astype(np.uint16), x=n, output_dtype="uint16")
    for source, exclusive, reverse in itertools.product([floats(2, 3, 2), n], [False, True], [False, True]):
        total = source.flip(1).cumsum(1).flip(1) if reverse else source.cumsum(1)
        case("cumsum", total - source * exclusive, x=source, axis=1, exclusive=exclusive, reverse=reverse)
    for axis, ascending in [(1, True), (-1, False)]:
        case("argsort", x.argsort(axis, descending=not ascending), x=x, axis=axis, ascending=ascending)
        case("topk", tuple(x.topk(2, axis, largest=not ascending)), x=x, k=2, axis=axis, ascending=ascending)
    row = distinct(30).int()
    case("topk", row.topk(3).values, x=row, k=3, return_indices=False)
    case("topk", (row.topk(1).values, const(row.topk(1).indices).astype(np.uint16)), x=row, output_indices_dtype="uint16")
    case("topk", tuple(x[0].topk(3)), x=x[0], k=-1)


def normalization():
    x, gamma, beta, mean, variance = floats(2, 3, 2, 2), floats(3), floats(3), floats(3), floats(3, low=0.125)
    case("batch_norm", F.batch_norm(x, mean, variance, gamma, beta, eps=0.25), x=x, mean=const(mean), variance=const(variance), gamma=const(gamma), beta=const(beta), epsilon=0.25)
    case("batch_norm", F.batch_norm(x, mean, variance), x=x, mean=const(mean), variance=const(variance))
    case("instance_norm", F.instance_norm(x, weight=gamma, bias=beta), x=x, gamma=const(gamma), beta=const(beta))
    case("layer_norm", F.layer_norm(x, x.shape), x=x)
    gamma, beta = floats(3, 2), floats(3, 2)
    case("layer_norm", F.layer_norm(x.transpose(1, 2), (3, 2), gamma, beta).transpose(1, 2), x=x, axes=[1, -1], gamma=const(gamma), beta=const(beta))
    case("l2_norm", x / (x.square().sum((1, 2, 3), keepdim=True) + 0.5).sqrt(), x=x, epsilon=0.5)
    x = floats(1, 6, 2)
    for size in [3, 4]:
        case("local_response_norm", F.local_response_norm(x, size, 0.5, 0.75, 2), x=x, size=size, alpha=0.5, k=2.0)


def linear():
    for a, b in [((4,), (4,)), ((4,), (2, 4, 3)), ((2, 3, 4), (4,)), ((2, 1, 2, 3), (3, 3, 2)), ((2, 2, 3), (1, 3, 2))]:
        x, y = floats(*a), floats(*b)
        case("matmul", x @ y, x=x, y=y)
    for flip_x, flip_y in [(True, False), (False, True), (True, True)]:
        for x, y in [(floats(2, 2, 3), floats(3, 4)), (ints(2, 2, 3) * 3001, ints(3, 4) * 2003)]:
            case("matmul", x @ y, x=x.mT if flip_x else x, y=y.mT if flip_y else y, transpose_x=flip_x, transpose_y=flip_y)
    for make in [floats, ints]:
        x, weight, bias = make(2, 2, 3), make(5, 3), make(5)
        case("linear", x @ weight.T + bias, x=x, weight=const(weight), bias=const(bias))
        case("linear", x[0, 0] @ weight.T, x=x[0, 0], weight=const(weight))
    for equation, a, b in [("nchw,nwhu->nchu", (2, 2, 1, 3), (1, 3, 2, 2)), ("chw,whu->chu", (2, 3, 2), (2, 3, 4))]:
        x, y = floats(*a), floats(*b)
        case("einsum", torch.einsum(equation, x, y), values=(x, y), equation=equation)
    q, k, v = floats(2, 2, 2, 3), floats(2, 2, 3, 3), floats(2, 2, 3, 2)
    for mask in [None, floats(2, 1, 1, 3), torch.tensor([[True, False, False], [True, True, False]])]:
        case("scaled_dot_product_attention", F.scaled_dot_product_attention(q, k, v, mask), query=q, key=k, value=v, attn_mask=mask)


def torch_pad(pad):
    """PyTorch lists the last axis first."""
    return [p for pair in reversed(list(zip(pad[::2], pad[1::2]))) for p in pair]


def convolution():
    for shape, filters, strides, dilations, groups, pad in [
        ((2, 2, 7), (2, 2, 3), [2], [2], 1, [3, 1]),
        ((1, 1, 40), (1, 1, 5), [3], [1], 1, [0, 2]),
        ((1, 4, 3, 4), (4, 2, 2, 2), [1, 2], [2, 1], 2, [1, 0, 0, 1]),
        ((1, 2, 3, 3), (4, 1, 2, 2), [1, 1], [1, 1], 2, [0, 0, 0, 0]),
        ((1, 2, 3, 3, 3), (2, 2, 2, 1, 2), [2, 1, 1], [1, 1, 2], 1, [1, 1, 0, 0, 0, 1]),
    ]:
        x, weight, bias, n = floats(*shape), floats(*filters), floats(filters[0]), len(strides)
        want = getattr(F, f"conv{n}d")(F.pad(x, torch_pad(pad)), weight, bias, strides, 0, dilations, groups)
        case("conv", want, x=x, weight=const(weight), bias=const(bias), strides=strides, dilations=dilations, groups=groups, pad_type="custom", pad=pad)
    x, weight = floats(1, 1, 5, 6), floats(1, 1, 2, 3)
    for pad_type, pad in [("same", [0, 1, 0, 1]), ("same_lower", [1, 0, 1, 0])]:
        case("conv", F.conv2d(F.pad(x, pad), weight, stride=2), x=x, weight=weight, strides=[2, 2], pad_type=pad_type)
    for shape, filters, strides, dilations, groups, pad, extra in [
        ((2, 2, 4), (2, 2, 3), [2], [2], 1, [1], [1]),
        ((1, 4, 2, 2), (4, 1, 2, 3), [3, 1], [1, 1], 2, [0, 1], [2, 0]),
        ((1, 2, 2, 2, 2), (2, 1, 2, 1, 2), [2, 1, 2], [1, 1, 1], 1, [0, 0, 1], [0, 0, 0]),
    ]:
        x, weight, bias = floats(*shape), floats(*filters), floats(filters[1] * groups)
        want = getattr(F, f"conv_transpose{len(pad)}d")(x, weight, bias, strides, pad, extra, groups, dilations)
        case("conv_transpose", want, x=x, weight=const(weight), bias=const(bias), strides=strides, dilations=dilations, groups=groups,
             pad_type="custom", pad=np.repeat(pad, 2), output_shape=list(want.shape) if any(extra) else None)
    x, weight = floats(1, 2, 3), floats(2, 1, 3)
    case("conv_transpose", F.conv_transpose1d(x, weight, stride=2)[..., :6], x=x, weight=const(weight), strides=[2], pad_type="same")

    for shape, kernel, strides, pad, ceil in [
        ((2, 1, 6), [3], [2], [1], True), ((1, 1, 5), [2], [2], [1], True), ((1, 2, 4, 5), [3, 2], [2, 2], [1, 0], True),
        ((1, 1, 3, 3, 4), [2, 2, 3], [1, 2, 2], [1, 0, 1], False),
    ]:
        x, n = floats(*shape), len(kernel)
        window = dict(x=x, kernel_sizes=kernel, strides=strides, pad_type="custom", pad=np.repeat(pad, 2), ceil_mode=ceil)
        case("max_pool", getattr(F, f"max_pool{n}d")(x, kernel, strides, pad, ceil_mode=ceil), **window)
        for exclude in [False, True]:
            case("avg_pool", getattr(F, f"avg_pool{n}d")(x, kernel, strides, pad, ceil, not exclude), exclude_padding_from_average=exclude, **window)
    x = floats(1, 2, 4, 4)
    case("l2_pool", F.lp_pool2d(x, 2, 2, 2), x=x, kernel_sizes=[2, 2], strides=[2, 2], pad_type="valid")
    case("l2_pool", F.lp_pool1d(F.pad(x[0], [0, 1]), 2, 2, 1), x=x[0], kernel_sizes=[2], pad_type="same")


def recurrent():
    x, hidden = floats(3, 2, 2), 2

    def module(kind, **options):
        cell = kind(2, hidden, **options).requires_grad_(False)
        for parameter in cell.parameters():
            parameter.copy_(floats(*parameter.shape, low=-1, high=1))
        return cell

    def gates(tensor, order):
        return const(torch.cat([tensor.chunk(len(order))[i] for i in order]))

    def weights(cell, order, suffix="", source=""):
        get = lambda name: getattr(cell, f"{name}_l0{source}")
        return {"weight_ih" + suffix: gates(get("weight_ih"), order), "weight_hh" + suffix: gates(get("weight_hh"), order),
                "bias" + suffix: gates(get("bias_ih") + get("bias_hh"), order)}

    # A reverse op gives its sequence in the order that it computes it.
    for direction, whole in [("forward", True), ("reverse", True), ("reverse", False)]:
        fed, h, c = x.flip(0) if direction == "reverse" else x, floats(1, 2, hidden), floats(1, 2, hidden)
        common = dict(x=x, initial_h=h[0], direction=direction, output_sequence=whole)
        shown = slice(None) if whole else slice(-1, None)
        activation = "tanh" if whole else "relu"
        cell = module(torch.nn.RNN, nonlinearity=activation)
        out, last = cell(fed, h)
        case("rnn", (out[shown], last[0]), activation=activation, **common, **weights(cell, [0]))
        cell = module(torch.nn.LSTM)
        out, (last, memory) = cell(fed, (h, c))
        case("lstm", (out[shown], last[0], memory[0]), initial_c=c[0], **common, **weights(cell, [0, 1, 3, 2]))
        cell, order = module(torch.nn.GRU), [0, 2, 1]
        out, last = cell(fed, h)
        case("gru", (out[shown], last[0]), reset_after=True, **common,
             **weights(cell, order) | dict(bias=gates(cell.bias_hh_l0, order), input_bias=gates(cell.bias_ih_l0, order)))
    for whole in [True, False]:
        cell, h, c = module(torch.nn.LSTM, bidirectional=True), floats(2, 2, hidden), floats(2, 2, hidden)
        out, (last, memory) = cell(x, (h, c))
        join = lambda state: torch.cat(list(state), 1)
        case("lstm", (out if whole else join(last)[None], join(last), join(memory)), x=x, initial_h=join(h), initial_c=join(c),
             direction="bidirectional", output_sequence=whole, **weights(cell, [0, 1, 3, 2]), **weights(cell, [0, 1, 3, 2], "_back", "_reverse"))

    # PyTorch has neither of these forms, so they are written out.
    w, u, bias, h = floats(6, 2), floats(6, 2), floats(6), floats(2, hidden)
    state = h
    for step in x:
        r, o, z = F.linear(step, w, bias).chunk(3, 1)
        r, z = torch.sigmoid(r + state @ u[:2].T), torch.sigmoid(z + state @ u[4:].T)
        state = (1 - z) * torch.tanh(o + (r * state) @ u[2:4].T) + z * state
    case("gru", (state[None], state), "ios15", x=x, initial_h=h, weight_ih=const(w), weight_hh=const(u), bias=const(bias))
    w, u, peephole, c = floats(8, 2), floats(8, 2), floats(3, hidden), floats(2, hidden)
    state, memory, gate = h, c, lambda v: (0.2 * v + 0.5).clamp(0, 1)
    for step in x:
        i, f, o, z = (step @ w.T + state @ u.T).chunk(4, 1)
        memory = (gate(f + peephole[1] * memory) * memory + gate(i + peephole[0] * memory) * z.relu()).clamp(-0.75, 0.75)
        state = gate(o + peephole[2] * memory) * memory
    case("lstm", (state[None], state, memory), x=x, initial_h=h, initial_c=c, weight_ih=const(w), weight_hh=const(u), peephole=const(peephole.ravel()),
         clip=0.75, recurrent_activation="hard_sigmoid", cell_activation="relu", activation="linear")


def layout():
    x = distinct(2, 3, 4)
    case("identity", x[0], x=x[0])
    case("reshape", x.reshape(2, 2, 6), x=x, shape=[0, -1, 6])
    case("reshape", x.reshape(6, 4), x=x, shape=torch.tensor([-1, 4], dtype=torch.int32))
    case("reshape_like", x.reshape(4, 2, 3), x=x, ref_tensors=(floats(1, 4), floats(2, 3, 1)), begins=(1, 0), ends=(0, 2), end_masks=(True, False))
    case("expand_dims", x[None, :, :, :, None], x=x, axes=[-1, 0])
    case("squeeze", x[0, :, 0], x=x[:1, :, :1])
    case("flatten2d", x.reshape(6, 4), x=x, axis=-1)
    for order in itertools.permutations(range(3)):
        case("transpose", x.permute(order), x=x, perm=[order[0] - 3, *order[1:]])
    case("reverse", x.flip(0, 2), x=x, axes=[0, -1])
    case("reverse", x.flip(0, 1, 2), x=x)
    want = x.clone()
    for i, n in enumerate([3, 0, 4]):
        want[:, i, :n] = x[:, i, :n].flip(-1)
    case("reverse_sequence", want, x=x, lengths=torch.tensor([3, 0, 4], dtype=torch.int32), seq_axis=2, batch_axis=1)
    case("tile", x[:, :1, :2].repeat(2, 3, 2), x=x[:, :1, :2], reps=[2, 3, 2])
    case("sliding_windows", x.unfold(1, 2, 1).movedim(-1, 2), x=x, axis=1, size=2)
    case("sliding_windows", x.unfold(2, 2, 2), x=x, axis=-1, size=2, stride=2)
    begin = torch.tensor([1, -1, 1], dtype=torch.int32)
    case("slice_by_index", const(x)[1, ::-2, 1:9], x=x, begin=begin, end=[0, 0, 9], stride=[1, -2, 1], end_mask=[False, True, False], squeeze_mask=[True, False, False])
    case("slice_by_index", x[:, 2:1], x=x, begin=[0, 2, 0], end=[2, 1, 4])
    case("slice_by_size", x[1:, -1:, 1:3], x=x, begin=begin, size=[1, 1, 2])
    want, update = const(x).copy(), floats(2, 2)
    want[1, ::-2, 1:3] = update
    case("slice_update", want, x=x, update=update, begin=begin, end=[0, 0, 3], stride=[1, -2, 1], end_mask=[False, True, False], squeeze_mask=[True, False, False])
    case("crop", x[:, 1:, 1:2], x=x, crop_height=[1, 0], crop_width=[1, 2])
    a, b = ints(2, 2, 2), ints(2, 2, 2)
    case("concat", torch.cat([a, b[:, :1], a[:, :0]], 1), values=(a, b[:, :1], a[:, :0]), axis=-2)
    case("concat", torch.stack([a, b], 2).reshape(2, 4, 2), values=(a, b), axis=1, interleave=True)
    case("concat", [a[0, 0, 0].item(), 3], values=(a[0, 0, 0], 3), axis=0)
    for axis in [0, -1]:
        case("stack", torch.stack([a, b], axis), values=(a, b), axis=axis)
    case("split", x.split([1, 3], 2), x=x, split_sizes=[1, 3], axis=-1)
    case("split", x.chunk(3, 1), x=x, num_splits=3, axis=1)
    for mode, name in [("constant", "constant"), ("reflect", "reflect"), ("replicate", "edge")]:
        fill = dict(constant_values=1.5) if mode == "constant" else {}
        case("pad", np.pad(const(x[:1]), [(0, 0), (2, 1), (0, 3)], name, **fill), x=x[:1], pad=[2, 1, 0, 3], mode=mode, constant_val=1.5)
    for lower, upper, want in [(0, -1, x.triu()), (-1, 0, x.tril()), (1, 1, x.tril(1).triu(-1))]:
        case("band_part", want, x=x, lower=lower, upper=upper)

    deep, flat = distinct(1, 8, 1, 2), distinct(1, 2, 2, 4)
    case("pixel_shuffle", F.pixel_shuffle(deep, 2), x=deep, upscale_factor=2)
    case("pixel_unshuffle", F.pixel_unshuffle(flat, 2), x=flat, downscale_factor=np.uint32(2))
    stacked = torch.cat([flat[:, :, i::2, j::2] for i in range(2) for j in range(2)], 1)
    case("space_to_depth", stacked, x=flat, block_size=2)
    case("depth_to_space", flat, x=stacked, block_size=2)
    flat = distinct(2, 1, 3, 4)
    batched = torch.cat([F.pad(flat, [2, 0, 0, 1])[:, :, i::2, j::3] for i in range(2) for j in range(3)])
    case("space_to_batch", batched, x=flat, block_shape=[2, 3], paddings=[[0, 1], [2, 0]])
    case("batch_to_space", flat, x=batched, block_shape=[2, 3], crops=[[0, 1], [2, 0]])

    case("shape", [2, 3, 4], x=x)
    case("fill", np.full((2, 3), 2**24 + 1), shape=torch.tensor([2, 3], dtype=torch.int32), value=2**24 + 1)
    case("fill_like", np.full((2, 2, 2), 1.5), ref_tensor=a, value=1.5)
    case("range_1d", np.arange(7, -3, -3), start=torch.tensor(7, dtype=torch.int32), end=-3, step=-3)
    case("range_1d", np.arange(0.5, 2, 0.375), start=0.5, end=torch.tensor(2.0), step=0.375)
    case("non_zero", (a > 0).nonzero(), x=a > 0)
    case("non_zero", (a > 99).nonzero(), x=a > 99)
    classes = ints(2, 2, low=0, high=2)
    case("one_hot", F.one_hot(classes.long(), 3), indices=classes, one_hot_vector_size=3)
    case("one_hot", F.one_hot(classes.long(), 3).movedim(-1, 1) * 2.5 - 0.5, indices=classes, one_hot_vector_size=3, axis=1, on_value=2.0, off_value=-0.5)


def indexing():
    x = distinct(2, 3, 4)
    for axis, indices in [(0, ints(low=-2, high=1)), (1, ints(2, 2, low=-3, high=2)), (-1, ints(3, low=0, high=3).to(torch.int16))]:
        case("gather", np.take(const(x), const(indices), axis), x=x, indices=indices, axis=axis)
    indices = ints(2, 2, low=0, high=2)
    for axis in [1, 2]:
        case("gather", np.stack([np.take(const(x[b]), const(indices[b]), axis - 1) for b in range(2)]), x=x, indices=indices, axis=axis, batch_dims=1)
    along = ints(2, 2, 4, low=-3, high=2)
    case("gather_along_axis", np.take_along_axis(const(x), const(along), 1), x=x, indices=along, axis=1)
    points = torch.tensor([[1, 2], [0, -1], [1, 2]], dtype=torch.int32)
    case("gather_nd", x[points[:, 0], points[:, 1]], x=x, indices=points)
    case("gather_nd", torch.stack([x[b, indices[b]] for b in range(2)]), x=x, indices=indices[..., None], batch_dims=1)

    def scattered(data, where, updates, mode):
        result = const(data).copy()
        if mode == "update":
            result[where] = const(updates)
        else:
            dict(add=np.add, sub=np.subtract, mul=np.multiply, div=np.divide, max=np.maximum, min=np.minimum)[mode].at(result, where, const(updates))
        return result

    data, rows, along = floats(2, 3, 2), torch.tensor([2, 0, -1], dtype=torch.int32), ints(2, 2, 2, low=0, high=2)
    for mode in ["update", "add", "sub", "mul", "div", "max", "min"]:
        updates = floats(2, 3, 2, low=0.125)
        case("scatter", scattered(data, np.s_[:, const(rows)], updates, mode), data=data, indices=rows, updates=updates, axis=1, mode=mode)
        where = (np.arange(2)[:, None, None], const(along), np.arange(2))
        case("scatter_along_axis", scattered(data, where, updates[:, :2], mode), data=data, indices=along, updates=updates[:, :2], axis=-2, mode=mode)
        case("scatter_nd", scattered(data, tuple(const(points).T), updates[0], mode), data=data, indices=points, updates=updates[0], mode=mode)
    data, updates = ints(3) + 2**24, ints(3)
    case("scatter", scattered(data, const(rows), updates, "add"), data=data, indices=rows, updates=updates)


def image():
    x = floats(1, 2, 3, 4)
    for height, width in [(5, 3), (1, 6)]:
        size = dict(x=x, target_size_height=height, target_size_width=width)
        resize = lambda mode, **options: F.interpolate(x, (height, width), mode=mode, **options)
        case("resize_bilinear", resize("bilinear", align_corners=True), sampling_mode="STRICT_ALIGN_CORNERS", **size)
        case("resize_bilinear", resize("bilinear", align_corners=False), sampling_mode="UNALIGN_CORNERS", **size)
        case("resize_nearest_neighbor", resize("nearest-exact"), **size)
    # The grid points that the definition of resize_bilinear lists for an input of [0, 1].
    line = torch.tensor([[[0.0, 1.0]]])
    for mode, points in [("DEFAULT", [0, 0.4, 0.8, 1, 1]), ("OFFSET_CORNERS", [0.1, 0.3, 0.5, 0.7, 0.9]), ("ALIGN_CORNERS", [0.5])]:
        case("resize_bilinear", np.array([[points]], np.float32), x=line, target_size_width=len(points), sampling_mode=mode)
    case("upsample_bilinear", np.array([[[0, 0.5, 1, 1]]]), x=line, scale_factor_width=2, align_corners=False, half_pixel_centers=False)
    for scales in [(2, 1), (1.5, 0.75)]:
        factors = dict(x=x, scale_factor_height=scales[0], scale_factor_width=scales[1])
        upsample = lambda mode, **options: F.interpolate(x, scale_factor=scales, mode=mode, recompute_scale_factor=True, **options)
        case("upsample_nearest_neighbor", upsample("nearest"), **factors)
        for align in [True, False]:
            case("upsample_bilinear", upsample("bilinear", align_corners=align), align_corners=align, **factors)
    case("resize", F.interpolate(x[None], (3, 2, 4), mode="trilinear")[0], x=x, shape=torch.tensor([3, 2, 0], dtype=torch.int32), resized_dims=np.uint32(3), sampling_mode="UNALIGN_CORNERS")
    case("resize", F.interpolate(x, (3, 8)), x=x, shape=[9, 8], resized_dims=np.uint32(1), interpolation_mode="NEAREST_NEIGHBOR")

    x, grid = floats(2, 1, 3, 4), floats(2, 2, 3, 2, low=-2.5, high=2.5) + 1 / 64
    # PyTorch's reflection is MIL's symmetric when corners are not aligned.
    for sampling, (padding, ours, align) in itertools.product(["bilinear", "nearest"], [
        ("zeros", "constant", True), ("zeros", "constant", False), ("border", "border", False), ("reflection", "reflection", True), ("reflection", "symmetric", False),
    ]):
        case("resample", F.grid_sample(x, grid, sampling, padding, align), x=x, coordinates=grid, sampling_mode=sampling, padding_mode=ours,
             padding_value=0.0, coordinates_mode="normalized_minus_one_to_one", align_corners=align)
    grid = grid / 2
    for mode, coordinates in [("normalized_zero_to_one", (grid + 1) / 2), ("unnormalized", (grid + 1) / 2 * torch.tensor([3, 2]))]:
        case("resample", F.grid_sample(x - 3, grid, align_corners=True) + 3, x=x, coordinates=coordinates, sampling_mode="bilinear", padding_mode="constant",
             padding_value=3.0, coordinates_mode=mode, align_corners=True)
    for matrices in [floats(1, 6, low=-1, high=1), floats(2, 6, low=-1, high=1)]:
        grid = F.affine_grid(matrices.expand(2, 6).reshape(2, 2, 3), [2, 1, 2, 3], align_corners=True)
        case("affine", F.grid_sample(x, grid, align_corners=True), x=x, transform_matrix=matrices, output_height=2, output_width=3, sampling_mode="bilinear",
             padding_mode="constant", padding_value=0.0, coordinates_mode="normalized_minus_one_to_one", align_corners=True)

    corners, images = torch.tensor([[0.5, 0.25, 2.75, 2], [1, 0, 3, 1.5], [0, 0.5, 0.5, 1]]), torch.tensor([1, 0, 1], dtype=torch.int32)
    rois, target = torch.cat([images[:, None], corners * 2], 1), dict(x=x, target_height=2, target_width=3)
    aligned = torchvision.ops.roi_align(x, rois[:2], (2, 3), 0.5, 1)
    options = dict(sampling_mode="OFFSET_CORNERS", spatial_scale=0.5, box_coordinate_mode="CORNERS_WIDTH_FIRST", **target)
    case("crop_resize", aligned, boxes=rois[:2, 1:], box_indices=images[:2], **options)

    def crops(sources, boxes):
        """Samples from corner to corner, which grid_sample takes in [-1, 1]."""
        boxes = boxes / torch.tensor([3, 2, 3, 2]) * 2 - 1
        grids = [torch.stack(torch.meshgrid(torch.linspace(b[0], b[2], 3), torch.linspace(b[1], b[3], 2), indexing="xy"), -1) for b in boxes]
        return F.grid_sample(sources, torch.stack(grids), align_corners=True)

    want, target = crops(x[images], corners), dict(sampling_mode="ALIGN_CORNERS", **target)
    centres = torchvision.ops.box_convert(corners, "xyxy", "cxcywh")
    for mode, boxes in [("CORNERS_HEIGHT_FIRST", corners[:, [1, 0, 3, 2]]), ("CENTER_SIZE_WIDTH_FIRST", centres), ("CENTER_SIZE_HEIGHT_FIRST", centres[:, [1, 0, 3, 2]])]:
        case("crop_resize", want, boxes=boxes, box_indices=images, box_coordinate_mode=mode, **target)
    backwards = torch.tensor([[1, 0.75, 0.25, 0], [0, 0, 1, 1]])
    case("crop_resize", crops(x, backwards * torch.tensor([3, 2, 3, 2])), boxes=backwards[:, [1, 0, 3, 2]], normalized_coordinates=True, **target)
    case("crop_resize", torch.stack([crops(x, box.expand(2, 4)) for box in corners]), "ios15", roi=corners[:, [1, 0, 3, 2]].reshape(3, 1, 4, 1, 1), **target)
    outside = torch.tensor([[0, -1, 2, 5.0]])
    want = crops(x[:1], outside[:, [1, 0, 3, 2]])
    want[..., [0, 2]] = 7
    case("crop_resize", want[None], "ios16", roi=torch.cat([torch.zeros(1, 1), outside], 1).reshape(1, 1, 5, 1, 1), pad_value=7.0, **target | dict(x=x[:1]))

    boxes, scores, limit = torch.cat([floats(8, 2, low=0, high=1), floats(8, 2, low=1, high=2)], 1), distinct(8, 2), 6
    for per_class, floor in itertools.product([False, True], [None, 4.5]):
        best, classes = scores.max(1)
        kept = torchvision.ops.batched_nms(torchvision.ops.box_convert(boxes, "cxcywh", "xyxy"), best, classes * per_class, 0.4)
        kept = (kept if floor is None else kept[best[kept] > floor])[:limit]
        padded = lambda rows: F.pad(rows, [0, 0, 0, limit - len(kept)])[None]
        indices = F.pad(kept, [0, limit - len(kept)], value=-1)[None]
        options = dict(iou_threshold=0.4, max_boxes=limit, per_class_suppression=per_class)
        if floor is None:
            case("non_maximum_suppression", (padded(boxes[kept]).mT, padded(scores[kept]).mT, indices), boxes=boxes.T[None], scores=scores.T[None], **options)
        else:
            case("non_maximum_suppression", (padded(boxes[kept]), padded(scores[kept]), indices, [len(kept)]), "ios16",
                 boxes=boxes[None], scores=scores[None], score_threshold=floor, **options)


def compression():
    x, scale = floats(2, 3, 2) * 40, torch.tensor([0.25, 0.5, 2])
    for dtype, name, zero in [(torch.qint8, "int8", np.int8([-3, 0, 100])), (torch.quint8, "uint8", np.uint8([128, 3, 250]))]:
        q = torch.quantize_per_channel(x, scale, torch.tensor(zero).long(), 1, dtype)
        affine = dict(scale=const(scale), zero_point=zero, axis=1)
        case("quantize", q.int_repr(), input=x, output_dtype=name, **affine)
        case("dequantize", q.dequantize(), input=q.int_repr(), **affine)
        case("constexpr_affine_dequantize", q.dequantize(), "ios16", quantized_data=const(q.int_repr()), **affine)
    q = torch.quantize_per_tensor(x, 2.0, 0, torch.qint8)
    case("quantize", q.int_repr(), input=x, scale=2.0, output_dtype="int8")
    case("dequantize", q.dequantize(), input=q.int_repr(), scale=2.0)
    case("constexpr_cast", const(x), source_val=const(x.half()), output_dtype="fp32")

    def stream(values, bits):
        return np.packbits(values.reshape(-1, 1) >> np.arange(bits) & 1, bitorder="little")

    for bits in [1, 2, 4, 6]:
        lut, indices = const(distinct(2**bits)), rng.integers(0, 2**bits, (3, 3))
        case("constexpr_lut_to_dense", lut[indices], "ios16", indices=stream(indices, bits), lut=lut, shape=np.uint32([3, 3]))
    mask = rng.integers(0, 2, (4, 4))
    dense = const(floats(4, 4, low=0.125)) * mask
    case("constexpr_sparse_to_dense", dense, "ios16", nonzero_data=dense[mask != 0], mask=stream(mask, 1), shape=np.uint32([4, 4]))
    case("constexpr_sparse_to_dense", dense, nonzero_data=dense[mask != 0], mask=Narrow("uint1", mask))
    for bits, length, axis in [(3, 1, None), (1, 2, 0), (2, 3, -1)]:
        lut, indices = const(distinct(2, 2, 2**bits, length)), rng.integers(0, 2**bits, (4, 4))
        rows, columns = np.indices((4, 4))
        vectors = lut[rows // 2, columns // 2, indices]
        want = vectors.transpose(0, 2, 1).reshape(-1, 4) if axis == 0 else vectors.reshape(4, -1)
        case("constexpr_lut_to_dense", want, indices=Narrow(f"uint{bits}", indices), lut=lut, vector_axis=axis)
        wide = mask.repeat(length, axis or 0)
        case("constexpr_lut_to_sparse", (Narrow("uint1", wide), want[wide != 0]), indices_mask=Narrow("uint1", mask),
             indices_nonzero_data=Narrow(f"uint{bits}", indices[mask != 0]), lut=lut, vector_axis=axis)
    for dtype, low, high, shifted in [("int4", -8, 8, False), ("uint4", 0, 16, True), ("int8", -128, 128, True)]:
        data, scale, offset = rng.integers(low, high, (4, 4)), const(floats(4, 2)), rng.integers(low, high, (4, 2)) * shifted
        want, blocks = (data - offset.repeat(2, 1)) * scale.repeat(2, 1), dict(scale=scale, offset=Narrow(dtype, offset) if shifted else None)
        case("constexpr_blockwise_shift_scale", want, data=Narrow(dtype, data), **blocks)
        case("constexpr_sparse_blockwise_shift_scale", (Narrow("uint1", mask), want[mask != 0]), data_mask=Narrow("uint1", mask), nonzero_data=Narrow(dtype, data[mask != 0]), **blocks)

    x, codes = floats(1, 4, 3, 3), rng.integers(0, 256, (4, 2, 2, 2), np.uint8)
    for each, bias in [((), None), ((4,), rng.integers(0, 256, 4, np.uint8))]:
        scale, offset = floats(*each, low=0.125), floats(*each)
        weight = torch.tensor(codes) * scale.reshape(-1, 1, 1, 1) + offset.reshape(-1, 1, 1, 1)
        want = F.conv2d(x, weight, None if bias is None else torch.tensor(bias).float(), groups=2)
        case("conv_quantized", want, x=x, weight=codes, bias=bias, groups=2, quantization_type="linear", quant_scale=const(scale), quant_bias=const(offset))


for family in [elementwise, reduction, normalization, linear, convolution, recurrent, layout, indexing, image, compression]:
    rng = np.random.default_rng(1)
    cases.clear()
    family()
    lines = [json.dumps(c, separators=(",", ":")) + "\n" for c in cases]
    (pathlib.Path(__file__).parent / "cases" / f"{family.__name__}.jsonl").write_text("".join(lines))
