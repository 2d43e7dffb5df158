package cache

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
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

// read returns the first limit bytes of a regular file.
func (t *tree) read(n node, limit int64) ([]byte, error) {
	f, err := os.Open(t.path(n.rel))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := make([]byte, min(n.size, limit))
	_, err = io.ReadFull(f, data)
	return data, err
}
