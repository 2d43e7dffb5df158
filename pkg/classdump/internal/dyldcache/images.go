package dyldcache

import (
	"math"
	"strings"
)

const (
	imageEntrySize = 32
	atImagePath    = 24
	maxImages      = 1 << 16
	maxPathLength  = 1024
)

// Image is a library in the cache.
type Image struct {
	Path string
	Addr uint64
}

// Images lists the libraries in the cache.
func (c *Cache) Images() []Image { return c.images }

func (f *file) images() ([]Image, error) {
	field := atImages
	if le.Uint32(f.header[atImages+4:]) == 0 {
		field = atOldImages
	}
	entries, err := f.table("images", field, imageEntrySize, maxImages)
	if len(entries) == 0 {
		return nil, err
	}

	// The paths lie together, so one read serves thousands of images.
	first, last := uint64(math.MaxUint32), uint64(0)
	for _, entry := range entries {
		offset := uint64(le.Uint32(entry[atImagePath:]))
		first, last = min(first, offset), max(last, offset)
	}
	data, err := f.read("image paths", first, max(min(last+maxPathLength, f.size), last+1)-first)
	if err != nil {
		return nil, err
	}
	paths := string(data)
	images := make([]Image, len(entries))
	for i, entry := range entries {
		rest := paths[uint64(le.Uint32(entry[atImagePath:]))-first:]
		path, _, _ := strings.Cut(rest[:min(len(rest), maxPathLength)], "\x00")
		images[i] = Image{path, le.Uint64(entry)}
	}
	return images, nil
}
