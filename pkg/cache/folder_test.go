package cache

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestListingALargeFolder(t *testing.T) {
	dir := t.TempDir()
	want := []child{{"...", fs.ModeDir}, {"café", fs.ModeSymlink}}
	must(t, os.Mkdir(filepath.Join(dir, "..."), 0o755))
	must(t, os.Symlink("...", filepath.Join(dir, "café")))
	for length := 1; length <= 250; length++ {
		name := fmt.Sprint("f", strings.Repeat("x", length))
		write(t, filepath.Join(dir, name), "")
		want = append(want, child{name, 0})
	}
	f, err := folder{}.open(dir)
	must(t, err)
	defer f.close()
	if got, err := listSorted(f); err != nil || !slices.Equal(got, want) {
		t.Errorf("listed %d children, want %d, with error %v", len(got), len(want), err)
	}
	if _, err := f.open("café"); err == nil {
		t.Error("a link was followed")
	}
}
