package classdump

// purpose says what a class of AppleNeuralEngine.framework is for, or "".
// Apple documents none of them. Each line is inferred from the class's selectors
// in MTACS/iOS-17-Runtime-Headers and tmc/apple (GUESS), and for the classes
// that run a model also from their use in maderix/ANE (REPORTED).
func purpose(class string) string {
	for _, entry := range purposes {
		if entry.class == class {
			return entry.text
		}
	}
	return ""
}

var purposes = [...]struct{ class, text string }{
	{"_ANEBuffer", "a surface bound to a symbol, for chained requests"},
	{"_ANEChainingRequest", "feeds a program's outputs back in as inputs"},
	{"_ANEClient", "compiles, loads and evaluates models"},
	{"_ANECloneHelper", "clones a writable model's files before use"},
	{"_ANECompileFlavorPolicy", "picks compile variants by code-signing identity"},
	{"_ANEDaemonConnection", "the XPC connection to aned"},
	{"_ANEDataReporter", "reports usage statistics to the system"},
	{"_ANEDebugUtils", "turns debug environment settings into options"},
	{"_ANEDeviceController", "opens and holds the driver's device"},
	{"_ANEDeviceInfo", "architecture, core count and board of this ANE"},
	{"_ANEErrors", "makes the framework's NSErrors"},
	{"_ANEHashEncoding", "hashes that identify models in the cache"},
	{"_ANEIOSurfaceObject", "wraps an IOSurface that holds a tensor"},
	{"_ANEIOSurfaceOutputSets", "one set of outputs of a chained request"},
	{"_ANEInMemoryModel", "compiles and runs a model given as data"},
	{"_ANEInMemoryModelDescriptor", "MIL text and weights for an in-memory model"},
	{"_ANEInputBuffersReady", "says that a chained request's inputs are filled"},
	{"_ANEIntermediateTensor", "describes an inner tensor, for debugging"},
	{"_ANELog", "the framework's log channels"},
	{"_ANEModel", "a model on disk: its URL, key, state and attributes"},
	{"_ANEModelInstanceParameters", "weights for a new instance of a loaded model"},
	{"_ANEModelToken", "the code-signing identity that owns a model"},
	{"_ANEOutputSetEnqueue", "queues an output set of a chained request"},
	{"_ANEPerformanceStats", "hardware time and counters of an evaluation"},
	{"_ANEPerformanceStatsIOSurface", "the surface that counters are written to"},
	{"_ANEProcedureData", "the weights of one procedure"},
	{"_ANEProgramForEvaluation", "a loaded program; hands requests to the driver"},
	{"_ANEProgramIOSurfacesMapper", "maps surfaces for a program ahead of use"},
	{"_ANEProgramProcedurePriv", "a procedure's buffer of mutable weights"},
	{"_ANEQoSMapper", "maps quality of service to queues and priorities"},
	{"_ANERequest", "the input and output surfaces of one evaluation"},
	{"_ANESandboxingHelper", "lets the daemons read a model's files"},
	{"_ANESharedEvents", "the events that a request waits for and signals"},
	{"_ANESharedSignalEvent", "an event that the ANE signals"},
	{"_ANESharedWaitEvent", "an event that the ANE waits for"},
	{"_ANEStrings", "paths, entitlements and service names"},
	{"_ANETensorDebugHelper", "finds a model's inner tensors, for debugging"},
	{"_ANEVirtualClient", "the client that a virtual machine uses"},
	{"_ANEWeight", "names one weight file and its hash"},
}
