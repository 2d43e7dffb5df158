// Package workdir shares a temporary folder whose name is fixed by its
// content. The last user, in any process, removes it.
package workdir

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Dir is a claim on a folder.
type Dir struct {
	Path   string
	folder *os.File
}

// Claim creates the folder if need be, and keeps others from removing it until Release.
func Claim(path string) (*Dir, error) {
	for {
		if err := os.MkdirAll(path, 0o777); err != nil {
			return nil, err
		}
		folder, err := openShared(path)
		if err == nil {
			return &Dir{path, folder}, nil
		}
		// Otherwise its last user removed it in the meantime.
		if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
}

func openShared(path string) (*os.File, error) {
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err = lockShared(folder); err == nil && !isAt(folder, path) {
		err = fs.ErrNotExist
	}
	if err != nil {
		folder.Close()
		return nil, err
	}
	return folder, nil
}

func isAt(folder *os.File, path string) bool {
	opened, err := folder.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(path)
	return err == nil && os.SameFile(opened, named)
}

// Write stores a file whole, so that another user may be reading it.
func (d *Dir) Write(name string, data []byte) error {
	path := filepath.Join(d.Path, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	// Package atomicfile would also wait for the disk, which a temporary file is not worth.
	partial := filepath.Join(d.Path, "."+rand.Text())
	if err := os.WriteFile(partial, data, 0o666); err != nil {
		return err
	}
	return os.Rename(partial, path)
}

// Release ends the claim.
func (d *Dir) Release() error {
	defer d.folder.Close()
	if !tryExclusive(d.folder) || !isAt(d.folder, d.Path) {
		return nil
	}
	return os.RemoveAll(d.Path)
}
