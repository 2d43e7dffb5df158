package cache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// folder is an open folder. What is in it is reached through its descriptor: a
// path in a cache has a dozen elements, and looking each one up again for every
// file is much of a scan. The zero folder is the working directory.
type folder struct {
	file *os.File
	fd   int
}

// lister lists a folder. Tests replace it, since root is never denied.
type lister func(*os.File) ([]fs.DirEntry, error)

func listSorted(f *os.File) ([]fs.DirEntry, error) {
	children, err := f.ReadDir(-1)
	slices.SortFunc(children, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return children, err
}

func (f folder) path(name string) string {
	if f.file == nil {
		return name
	}
	return f.file.Name() + string(filepath.Separator) + name
}

// openAt follows a link at the end of name only for the zero folder, which is
// given the paths that the user chose.
func (f folder) openAt(name string, flags int) (int, error) {
	at := unix.AT_FDCWD
	if f.file != nil {
		at, flags = f.fd, flags|unix.O_NOFOLLOW
	}
	for {
		fd, err := unix.Openat(at, name, flags|unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err == nil {
			return fd, nil
		} else if !errors.Is(err, unix.EINTR) {
			return 0, &fs.PathError{Op: "open", Path: f.path(name), Err: err}
		}
	}
}

func (f folder) open(name string) (folder, error) {
	fd, err := f.openAt(name, unix.O_DIRECTORY)
	if err != nil {
		return folder{}, err
	}
	return folder{os.NewFile(uintptr(fd), f.path(name)), fd}, nil
}

func (f folder) close() { _ = f.file.Close() } // a folder has nothing to flush

func (f folder) lstat(name string) (info unix.Stat_t, err error) {
	if err := unix.Fstatat(f.fd, name, &info, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return info, &fs.PathError{Op: "lstat", Path: f.path(name), Err: err}
	}
	return info, nil
}

// read returns the first size bytes of a file, or fewer if it has shrunk.
func (f folder) read(name string, size int64) ([]byte, error) {
	fd, err := f.openAt(name, unix.O_NONBLOCK) // a pipe put in its place must not block
	if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(fd) }() // it was only read
	data := make([]byte, size)
	for filled := 0; filled < len(data); {
		count, err := unix.Read(fd, data[filled:])
		if err != nil {
			return nil, &fs.PathError{Op: "read", Path: f.path(name), Err: err}
		} else if count == 0 {
			return data[:filled], nil
		}
		filled += count
	}
	return data, nil
}
