package explain

// The catalogue is in the files messages_*.go, by the stage that fails. Among
// messages of one rank, the earlier is shown first.

const (
	verified = "VERIFIED"
	reported = "REPORTED"
	guess    = "GUESS"
)

// Commands that many messages lead to.
const (
	nextLint     = "anetool mil lint MODEL"
	nextLintChip = "anetool mil lint MODEL --chip CHIP"
	nextBisect   = "anetool mil bisect MODEL"
	nextInfo     = "anetool mil info MODEL"
	nextRunCPU   = "anetool run MODEL --device cpu"
	nextCache    = "anetool cache ls"
	nextVerify   = "anetool cache verify"
	nextDoctor   = "anetool doctor"
)

// Documents that many messages rest on.
const (
	orionConstraints = "mechramc/Orion:docs/ane_constraints.md"
	hwnpuDesign      = "shibukawa/hwnpu:docs/design/apple-neural-engine.md"
	guideEntitlement = "sbryngelson/ane-guide:part-2-reaching/08-entitlement-boundary.md"
	decompiledErrors = "EthanArbuckle/iPhone18-3_26.1_23B85_Restore"
)
