//go:build unix

package workdir

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sync/errgroup"
)

func TestFolderLastsUntilItsLastUserLeaves(t *testing.T) {
	path := filepath.Join(t.TempDir(), "shared")
	var group errgroup.Group
	for range 4 {
		group.Go(func() error {
			for range 100 {
				dir, err := Claim(path)
				if err != nil {
					return err
				}
				if err := dir.Write("weights/w.bin", []byte("whole")); err != nil {
					return err
				}
				if data, err := os.ReadFile(filepath.Join(path, "weights", "w.bin")); string(data) != "whole" {
					t.Errorf("a claimed folder holds %q (%v)", data, err)
				}
				if err := dir.Release(); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(path); err == nil {
		t.Error("the folder outlives its users")
	}
}
