package mil

import (
	"errors"
	"io"

	"github.com/anetool/anetool/pkg/tensor"
)

// Signatures whose bodies follow in the next commits.

var errPending = errors.New("not implemented yet")

// Model is a program and its weight files. It is safe for concurrent use.
type Model struct {
	Path    string // as given to Open; "" if built in memory or read from a stream
	File    string // the name that positions refer to, for messages
	Program *Program
}

// Open loads a .mil file, a folder with model.mil, or an .mlpackage. Weight files are opened on first use.
// On syntax errors it returns the model as far as it parsed, and an ErrorList.
func Open(path string) (*Model, error) { return nil, errPending }

// Read is Open for text on a stream; @model_path is dir.
func Read(r io.Reader, name, dir string) (*Model, error) { return nil, errPending }

// NewModel makes a model in memory. files is keyed by path below @model_path, such as "weights/weight.bin".
func NewModel(p *Program, files map[string][]byte) *Model { return nil }

// Text returns the source as clean UTF-8, or the program's print if it has no source.
func (m *Model) Text() []byte { return nil }

// Dir returns the folder that Apple's compiler can be given as it stands (clean model.mil, weights inside), or "": then use Save.
func (m *Model) Dir() string { return "" }

// Function returns the named function; "" means main, or the only one.
func (m *Model) Function(name string) (*Function, error) { return nil, errPending }

// Tensor returns a literal's numbers. They are read-only and valid until Close. Errors are *Error.
func (m *Model) Tensor(l *Literal) (*tensor.Tensor, error) { return nil, errPending }

// WeightFiles lists the BLOBFILE paths that the program uses, as written, sorted.
func (m *Model) WeightFiles() []string { return nil }

// WeightFile returns the mapped bytes of one of WeightFiles.
func (m *Model) WeightFile(path string) ([]byte, error) { return nil, errPending }

// ProblemKind sorts the faults of weights.
type ProblemKind uint8

// The faults of weights.
const (
	WeightsAbsent  ProblemKind = iota // the file is not there (once for each file)
	WeightsDamaged                    // LFS pointer, HTML, empty, unreadable (once for each file)
	WeightsOutside                    // the path leaves the model (once for each file)
	WeightsCase                       // the file's name differs in letter case; it is still read
	RecordInvalid                     // no record at the offset, data past the end, data offset 0
	RecordMismatch                    // the record's type or size is not the tensor's
	RecordUnusual                     // readable, but not as Apple writes it: alignment, file header
)

// WeightProblem is a fault of a weight file or of one record.
type WeightProblem struct {
	Kind ProblemKind
	*Error
}

// CheckWeights checks every BLOBFILE against its record, reading no tensor data.
func (m *Model) CheckWeights() []WeightProblem { return nil }

// WithProgram returns a model of p that shares m's weights. Closing either closes both.
func (m *Model) WithProgram(p *Program) *Model { return nil }

// Repack returns the model in memory with all its weights in one conforming weights/weight.bin.
func (m *Model) Repack() (*Model, error) { return nil, errPending }

// Save writes dir/model.mil and the weights as a self-contained folder. dir must be absent or empty.
func (m *Model) Save(dir string) error { return errPending }

// SavePackage writes the model as an .mlpackage. dir must be absent or empty.
func (m *Model) SavePackage(dir string) error { return errPending }

// Close unmaps the weight files.
func (m *Model) Close() error { return nil }

// Builder makes a model. It keeps its first error for Model to return.
type Builder struct{}

// NewBuilder starts a program for opset; "" means ios16. Up to ios17 it writes dialect 1.0, later 1.3.
func NewBuilder(opset string) *Builder { return nil }

// Function starts a function.
func (b *Builder) Function(name string) *FunctionBuilder { return nil }

// Model returns what was built.
func (b *Builder) Model() (*Model, error) { return nil, errPending }

// FunctionBuilder adds to one function. A name of "" is made up from the op's kind.
type FunctionBuilder struct{}

// Input declares an input.
func (f *FunctionBuilder) Input(name string, t Type) Operand { return Operand{} }

// Weight returns t as a literal operand stored in the weight file.
func (f *FunctionBuilder) Weight(t *tensor.Tensor) Operand { return Operand{} }

// Const names a literal operand (from Weight, Value, Ints...) with a const op.
func (f *FunctionBuilder) Const(name string, value Operand) Operand { return Operand{} }

// Op adds an op with one result. Literal arguments become const ops, as coremlc writes them
// (for constexpr_* ops: attributes before ios18, inline arguments from then on).
func (f *FunctionBuilder) Op(name, kind string, result Type, args ...Arg) Operand { return Operand{} }

// OpN adds an op with any number of results.
func (f *FunctionBuilder) OpN(kind string, results []Var, args ...Arg) []Operand { return nil }

// TypeOf returns the type of an operand of this function.
func (f *FunctionBuilder) TypeOf(o Operand) Type { return Type{} }

// Return sets the function's results.
func (f *FunctionBuilder) Return(results ...Operand) {}

// Bind makes an argument: Bind("x", x), Bind("values", a, b), Bind("axis", Int(1)).
func Bind(name string, values ...Operand) Arg { return Arg{Name: name, Values: values} }
