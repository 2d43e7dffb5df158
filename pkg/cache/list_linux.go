package cache

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

// Where the fields of a linux_dirent64 lie (getdents(2)).
const (
	direntLength = 16
	direntType   = 18
	direntName   = 19
)

// children reads the records of the kernel itself: an os.File for each folder
// would be a tenth of a scan.
func (f folder) children() ([]child, error) {
	var (
		list []child
		buf  [2048]byte
	)
	for {
		n, err := unix.Getdents(f.fd, buf[:])
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return list, &fs.PathError{Op: "list", Path: f.path, Err: err}
		case n == 0:
			return list, nil
		}
		for records := buf[:n]; len(records) > 0; records = records[binary.NativeEndian.Uint16(records[direntLength:]):] {
			if name, _, _ := bytes.Cut(records[direntName:], []byte{0}); string(name) != "." && string(name) != ".." {
				list = append(list, f.child(string(name), records[direntType]))
			}
		}
	}
}

func (f folder) child(name string, kind byte) child {
	if kind == unix.DT_UNKNOWN { // some file systems do not say
		const typeShift = 12 // from the type in a mode to the type in a record
		if info, err := f.lstat(name); err == nil {
			kind = byte(info.Mode >> typeShift)
		}
	}
	switch kind {
	case unix.DT_REG:
		return child{name, 0}
	case unix.DT_DIR:
		return child{name, fs.ModeDir}
	case unix.DT_LNK:
		return child{name, fs.ModeSymlink}
	}
	return child{name, fs.ModeIrregular}
}
