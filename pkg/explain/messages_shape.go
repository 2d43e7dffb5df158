package explain

func shapeMessages() []message {
	return []message{
		{
			id: "zero-shape", rank: Specific, grade: reported,
			patterns: []string{`type inference for (\S+): zero shape error`},
			cause:    "At the default or smallest size of a flexible input, ${1} gives an empty tensor. macOS often carries on; on iPadOS the outputs were all zero.",
			fix:      "Raise the input's lower bound and default, or fix its shape. Check that the outputs are not zeros.",
			next:     nextLint,
			sources:  "FluidInference/FluidAudio#607 FluidInference/FluidAudio#744",
		},
		{
			id: "broadcast", rank: Specific, grade: guess,
			patterns: []string{`Shapes are not compatible for broadcasting`},
			cause:    "Two operands do not broadcast at the shapes that the loader tried, which are most likely the flexible inputs' defaults.",
			fix:      "Give inputs that must agree the same default size.",
			next:     nextLint,
			sources:  "huggingface/swift-transformers#136",
		},
		{
			id: "data-dependent", rank: Specific, grade: guess,
			patterns: []string{`Data-dependent shapes were disabled`},
			cause:    "The tensors that it lists still have a \"?\" axis, and this back end wants every size known.",
			fix:      "Convert again with fixed shapes.",
			next:     nextInfo,
			sources:  "eai-lab/On-device-Sora#6",
		},
		{
			id: "unbounded", rank: Specific, grade: reported,
			patterns: []string{`has unbounded dimension which is not supported`},
			cause:    "An input's range has no upper end, as happens with dynamic ONNX models. The answers are still right, but some of the model may move to the CPU.",
			fix:      "Give the input an upper bound, or a fixed shape.",
			next:     nextInfo,
		},
		{
			id: "range-shape-ane", rank: Specific, grade: guess,
			patterns: []string{`MLE5Engine is not currently supported for models with range shape`},
			cause:    "The model has an input with a range of shapes, and was loaded with the ANE allowed. The report dates from 2023.",
			fix:      "Use a fixed shape or enumerated shapes, or load it without the ANE.",
			next:     nextInfo,
			sources:  "apple/coremltools#1029",
		},
		{
			id: "unknown-strides", rank: Family, grade: reported,
			patterns: []string{`I/O contains unknown strides`},
			cause:    "An input or output has a flexible shape. The reporter's enumerated shapes went on to fail in predict, or to drop all but one of the batch.",
			fix:      "Nobody has a cure. Make a model, or a function, for each size that you need.",
			next:     nextInfo,
			sources:  "apple/coremltools#2730",
		},
		{
			id: "nn-broadcast", rank: Specific, grade: reported,
			patterns: []string{`generic_elementwise_kernel: cannot broadcast`},
			cause:    "In a model of the old neuralnetwork format, two branches meet with different sizes. The converter's padding or transposed convolution is the usual reason.",
			fix:      "The message gives both shapes. Convert again with convert_to=\"mlprogram\".",
			sources:  "onnx/onnx-coreml#568 apple/coremltools#978",
		},
		{
			id: "nn-reshape", rank: Specific, grade: reported,
			patterns: []string{`generic_reshape_kernel: Invalid bottom shape`},
			cause:    "Espresso cannot carry out a reshape. The reporter's tensor had more than five axes.",
			fix:      "Rework the model so that no tensor has more than five axes.",
			sources:  "apple/coremltools#1330",
		},
		{
			id: "ort-dim", rank: Specific, grade: reported,
			patterns: []string{`CoreML does not support input dim > 16384`, `CoreML does not support shapes with dimension values of 0`},
			cause:    "ONNX Runtime will not give these nodes to Core ML, so it runs them itself and the graph is cut into partitions.",
			fix:      "Change the nodes' shapes, and check that the number of partitions falls.",
			sources:  "microsoft/onnxruntime#23262",
		},
	}
}
