package cache

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"
	"time"
)

// tree is the listing of one folder and all below it. Links are listed, never followed.
type tree struct {
	readDir func(string) ([]fs.DirEntry, error)
	root    string

	nodes  []node // parents first
	size   int64
	newest time.Time
	err    error // the first thing that could not be read
}

type node struct {
	rel  string // below the root, with slashes
	mode fs.FileMode
	size int64 // of a folder: the bytes of all files below it
}

func (t *tree) path(rel string) string {
	return t.root + string(filepath.Separator) + filepath.FromSlash(rel)
}

// walk adds the contents of the folder prefix, which is "" or ends in a slash.
func (t *tree) walk(prefix string, depth int) {
	if depth > maxDepth {
		t.fail(fmt.Errorf("%s: nested more than %d folders deep", t.root, maxDepth))
		return
	}
	children, err := t.readDir(t.path(prefix))
	t.fail(err)
	t.add(prefix, children, depth)
}

func (t *tree) add(prefix string, children []fs.DirEntry, depth int) {
	for _, child := range children {
		at, before := len(t.nodes), t.size
		t.nodes = append(t.nodes, node{rel: prefix + child.Name(), mode: child.Type()})
		switch {
		case child.IsDir():
			t.walk(t.nodes[at].rel+"/", depth+1)
		case child.Type().IsRegular():
			t.addFile(child)
		}
		t.nodes[at].size = t.size - before
	}
}

func (t *tree) addFile(file fs.DirEntry) {
	info, err := file.Info()
	if err != nil {
		t.fail(err)
		return
	}
	t.size += info.Size()
	// Looking at a folder in the Finder must not make it new.
	if info.ModTime().After(t.newest) && !isFinderFile(info.Name()) {
		t.newest = info.ModTime()
	}
}

// fail keeps the first error. Files may vanish during a scan, which is none.
func (t *tree) fail(err error) {
	if err != nil && !isAbsent(err) {
		t.err = cmp.Or(t.err, err)
	}
}

// read returns the first limit bytes of a regular file. It goes round os.Open,
// whose five further system calls would be a tenth of a scan.
func (t *tree) read(n node, limit int64) ([]byte, error) {
	path := t.path(n.rel)
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer func() { _ = syscall.Close(fd) }() // it was only read
	data := make([]byte, min(n.size, limit))
	for filled := 0; filled < len(data); {
		count, err := syscall.Read(fd, data[filled:])
		if err != nil {
			return nil, &fs.PathError{Op: "read", Path: path, Err: err}
		} else if count == 0 {
			return data[:filled], nil
		}
		filled += count
	}
	return data, nil
}
