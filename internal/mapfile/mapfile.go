// Package mapfile opens input files without trusting them: it maps rather than
// reads large ones, and never waits on a pipe or device put in a file's place.
package mapfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// mapFrom is the size from which mapping beats reading.
const mapFrom = 64 << 10

// File is a file's bytes. They must not be written, nor used after Close.
type File struct {
	Data   []byte
	mapped bool
}

// OpenRegular opens path for reading, and refuses anything but a regular file.
func OpenRegular(path string) (*os.File, fs.FileInfo, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	switch {
	case err != nil:
	case info.IsDir():
		err = fmt.Errorf("%s is a folder, and a file is wanted", path)
	case !info.Mode().IsRegular():
		err = fmt.Errorf("%s is a pipe or device, and a regular file is wanted", path)
	}
	if err != nil {
		return nil, nil, errors.Join(err, f.Close())
	}
	return f, info, nil
}

// Open returns the bytes of the regular file at path. Pages cost memory only once they are read.
func Open(path string) (*File, error) {
	f, info, err := OpenRegular(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info.Size() < mapFrom {
		data := make([]byte, info.Size())
		if _, err := io.ReadFull(f, data); err != nil {
			return nil, fmt.Errorf("read %s: %w", path, err)
		}
		return &File{Data: data}, nil
	}
	data, err := unix.Mmap(int(f.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_PRIVATE)
	if err != nil {
		return nil, fmt.Errorf("map %s (%d bytes): %w", path, info.Size(), err)
	}
	return &File{Data: data, mapped: true}, nil
}

// Close releases the bytes.
func (f *File) Close() error {
	data, mapped := f.Data, f.mapped
	*f = File{}
	if mapped {
		return unix.Munmap(data)
	}
	return nil
}

// ReadNamed reads a file that the user named, which may be a pipe such as <(cmd).
// It refuses more than limit bytes.
func ReadNamed(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	tooLarge := fmt.Errorf("%s is over the limit of %d MiB for this kind of file", path, limit>>20)
	if info, err := f.Stat(); err == nil && info.Size() > limit {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if int64(len(data)) > limit {
		return nil, tooLarge
	}
	return data, err
}
