package mil

import (
	"errors"

	"github.com/anetool/anetool/pkg/mil/internal/folder"
)

const manifestName = "Manifest.json"

var errPending = errors.New("not implemented yet")

func openPackage(string, *folder.Folder, folder.File) (*Model, error) { return nil, errPending }
func isSpec([]byte) bool                                              { return false }
func printSpec([]byte) (string, error)                                { return "", errPending }

// SavePackage writes the model as an .mlpackage.
func (m *Model) SavePackage(dir string) error { return errPending }
