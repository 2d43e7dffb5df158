package image

import (
	"fmt"
)

const maxExportNames = 128 << 20 // bytes, all together

// Exports returns the exported symbols and their addresses; a re-export has 0.
// If the table is damaged, the first call returns the error, and every call
// what could be read.
func (im *Image) Exports() (map[string]uint64, error) {
	if im.exports != nil {
		return im.exports, nil
	}
	im.exports = map[string]uint64{}
	var offset, size uint32
	if command := im.file.DyldExportsTrie(); command != nil {
		offset, size = command.Offset, command.Size
	} else if info := im.dyldInfo(); info != nil {
		offset, size = info.ExportOff, info.ExportSize
	}
	trie, err := im.linkedit(offset, size)
	if err == nil && len(trie) > 0 {
		err = walkTrie(trie, im.base, im.exports)
	}
	if err != nil {
		return im.exports, fmt.Errorf("damaged table of exports: %w", err)
	}
	return im.exports, nil
}

// walkTrie reads dyld's export trie (mach-o/loader.h). go-macho's own walk
// recurses without end on an edge that leads back.
func walkTrie(trie []byte, base uint64, exports map[string]uint64) error {
	const reexport = 0x08
	type node struct {
		offset uint64
		name   string
	}
	reached := make([]bool, len(trie))
	work := 0
	for stack := []node{{}}; len(stack) > 0; {
		n := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		c := cursor{data: trie[n.offset:]}
		if info := (cursor{data: c.take(c.uleb())}); len(info.data) > 0 {
			exports[n.name] = 0
			if info.uleb()&reexport == 0 {
				exports[n.name] = base + info.uleb()
			}
		}
		for range c.byte() {
			child := node{name: n.name + string(c.string())}
			child.offset = c.uleb()
			if c.failed || child.offset == 0 || child.offset >= uint64(len(trie)) || reached[child.offset] {
				return fmt.Errorf("the node at %#x has a bad edge", n.offset)
			}
			if work += len(child.name) + minCharge; work > maxExportNames {
				return fmt.Errorf("names are over the limit of %d MiB", maxExportNames>>20)
			}
			reached[child.offset] = true
			stack = append(stack, child)
		}
		if c.failed {
			return fmt.Errorf("the node at %#x is cut off", n.offset)
		}
	}
	return nil
}
