package ane

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// bundleCache makes the folder that e5rt compiles into.
func (p *Program) bundleCache(hash string) (string, error) {
	if p.options.Uncached {
		return scratchDir(p.options, &p.cleanup)
	}
	root := p.options.BundleDir
	if root == "" {
		caches, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("no folder for the E5 bundle: %w", err)
		}
		root = filepath.Join(caches, "anetool", "e5rt")
	}
	dir, err := filepath.Abs(filepath.Join(root, hash))
	if err != nil {
		return "", err
	}
	p.cleanup.add(func() error {
		_ = os.Remove(dir) // This succeeds only if a failed compile left it empty.
		return nil
	})
	return dir, os.MkdirAll(dir, 0o755)
}

// scratchDir makes an empty temporary folder that lasts until undo runs.
func scratchDir(options Options, undo *cleanup) (string, error) {
	dir, err := claim(filepath.Join(tempRoot(), "anetool-"+rand.Text()), options, undo)
	if err != nil {
		return "", err
	}
	return dir.Path, nil
}

// newestBundle returns the folder of the latest finished .e5 file under cache, or "".
func newestBundle(cache string) (bundle string) {
	var newest time.Time
	// What cannot be read holds no bundle to report.
	_ = filepath.WalkDir(cache, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && strings.Contains(entry.Name(), ".tmp.") {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil && filepath.Ext(path) == ".e5" && info.ModTime().After(newest) {
			bundle, newest = filepath.Dir(path), info.ModTime()
		}
		return nil
	})
	return bundle
}

// checkBackends makes sure that e5rt has not quietly given the work to another
// processor. A bundle has a folder for each segment, named after its back end.
func (p *Program) checkBackends(function string) error {
	if p.info.Native.Bundle == "" {
		p.note("The E5 bundle was not found, so nothing confirms that the work went to the ANE.")
		return nil
	}
	segments, _ := os.ReadDir(filepath.Join(p.info.Native.Bundle, function))
	var backends []string
	for _, segment := range segments {
		if backend, ok := strings.CutPrefix(segment.Name(), function+"_"); ok && segment.IsDir() {
			backends = append(backends, strings.TrimRight(backend, "0123456789_"))
		}
	}
	onANE := slices.Contains(backends, "ane")
	others := slices.DeleteFunc(slices.Compact(backends), func(backend string) bool { return backend == "ane" })
	switch {
	case len(others) > 0 && !onANE:
		return fmt.Errorf("e5rt compiled function %s for %s, and none of it for the ANE", function, strings.Join(others, " and "))
	case len(others) > 0:
		p.note("Part of the function runs outside the ANE, on %s.", strings.Join(others, " and "))
	case !onANE:
		p.note("The E5 bundle names no back end, so nothing confirms that the work went to the ANE.")
	}
	return nil
}
