package hwx

import (
	"iter"
	"slices"

	"github.com/anetool/anetool/pkg/chip"
)

const bankAlignment = 64

// packing is how dense fp16 weights are dealt out to the banks.
//
// Output channels go to the banks in turn, lanes of them at a time. A bank
// interleaves those channels value by value: their biases if there are any,
// then their weights by input channel, row and column. Where too few channels
// remain for a whole round, lanes halves.
//
// With one lane and a 1x1 kernel this is VERIFIED against the source weights in
// tinygrad/tinygrad. The rest is REPORTED by joshuaswarren/mil-hwx-compiler
// (research/h13-td-fields.md), which checks it by hash on H13 and H14. For later
// generations it is a GUESS, which their recorded bank sizes fit.
type packing struct {
	outputs, inputs, height, width int
	lanes                          int
	bias                           bool
}

// packingOf returns a task's packing, or else the reason why it is not known.
func packingOf(t *Task) (p packing, unknown string) {
	regs, _ := t.decode(nil)
	l := lifter{t, layoutOf(t.arch), regs}
	switch {
	case t.Op != opConv:
		return p, "not a convolution"
	case regs.or(l.at.kernelFormat, formatFP16) != formatFP16 || regs.enabled(l.at.palette) || regs.enabled(l.at.sparse):
		return p, "quantized, palettized or sparse"
	case t.Kernel.StrideX != 1 || t.Kernel.StrideY != 1 || t.Groups != 1 || t.Input.Depth > 1:
		return p, "strided, grouped or three-dimensional"
	case regs.enabled(l.at.channelScale) && !regs.enabled(l.at.scaleStream), regs.get(l.at.nonlinear) == nonlinearTable && t.table == nil:
		return p, "stored with scales or an activation table"
	}
	p = packing{
		outputs: int(t.Output.Channels), inputs: l.channelsPerOutput(),
		height: t.Kernel.Height, width: t.Kernel.Width,
		lanes: 1 << regs.get(l.at.lanes), bias: t.Bias && !regs.enabled(l.at.biasStream),
	}
	if p.outputs > bankCount && p.outputs%bankCount != 0 {
		return packing{}, "output channels are not a multiple of 16"
	}
	if p.taps() == 0 || !slices.EqualFunc(p.bankSizes(), t.Banks, func(size int, b Bank) bool { return size == b.Size }) {
		return packing{}, "bank sizes do not fit the dense layout"
	}
	return p, ""
}

// taps is the number of weights for each output channel.
func (p packing) taps() int { return p.inputs * p.height * p.width }

// rows is the number of stored values for each output channel.
func (p packing) rows() int {
	if p.bias {
		return p.taps() + 1
	}
	return p.taps()
}

// plane is a run of output channels that one bank interleaves.
type plane struct{ bank, firstChannel, lanes int }

func (p packing) planes() iter.Seq[plane] {
	return func(yield func(plane) bool) {
		lanes := p.lanes
		for channel := 0; channel < p.outputs; {
			for lanes > 1 && lanes*bankCount > p.outputs-channel {
				lanes /= 2
			}
			for bank := 0; bank < bankCount && channel < p.outputs; bank++ {
				if !yield(plane{bank, channel, lanes}) {
					return
				}
				channel += lanes
			}
		}
	}
}

func (p packing) bankSizes() []int {
	size := alignUp(2*p.rows()*max(p.outputs/bankCount, 1), bankAlignment)
	return slices.Repeat([]int{size}, min(p.outputs, bankCount))
}

func (p packing) grade(arch chip.Arch) chip.Grade {
	switch {
	case arch > chip.H14:
		return chip.Guess
	case arch == chip.H13 && p.outputs <= bankCount && p.height*p.width == 1:
		return chip.Verified
	}
	return chip.Reported
}

// unpack needs banks of the sizes that bankSizes gives.
func (p packing) unpack(banks []record, grade chip.Grade) []Array {
	weights := halfArray(ArrayWeights, grade, p.outputs, p.inputs, p.height, p.width)
	bias := halfArray(ArrayBias, grade, p.outputs)
	var used [bankCount]int
	for pl := range p.planes() {
		values := banks[pl.bank].bytes[used[pl.bank]:]
		used[pl.bank] += 2 * pl.lanes * p.rows()
		if p.bias {
			values = values[copy(bias.Data[2*pl.firstChannel:], values[:2*pl.lanes]):]
		}
		for lane := range pl.lanes {
			out := weights.Data[2*p.taps()*(pl.firstChannel+lane):][:2*p.taps()]
			for to, from := 0, 2*lane; to < len(out); to, from = to+2, from+2*pl.lanes {
				out[to], out[to+1] = values[from], values[from+1]
			}
		}
	}
	if p.bias {
		return []Array{weights, bias}
	}
	return []Array{weights}
}
