package dyldcache

import (
	"fmt"
	"io"
	"sort"
)

const (
	plainPageSize = 16 << 10
	maxPagesHeld  = 2048 // 32 MiB
)

// mapping is a range of addresses held by one file.
type mapping struct {
	file               *file
	addr, size, offset uint64
	slide              *slideInfo // nil if it holds no pointers
}

func (f *file) mappings() ([]*mapping, error) {
	field, entrySize := atSlidMappings, uint64(56)
	if le.Uint32(f.header[atSlidMappings+4:]) == 0 {
		field, entrySize = atMappings, 32
	}
	entries, err := f.table("mappings", field, entrySize, maxMappingsInFile)
	if err != nil {
		return nil, err
	}
	var mappings []*mapping
	for i, entry := range entries {
		m := &mapping{file: f, addr: le.Uint64(entry), size: le.Uint64(entry[8:]), offset: le.Uint64(entry[16:])}
		if m.size == 0 {
			continue
		}
		if m.offset > f.size || m.size > f.size-m.offset {
			return nil, fmt.Errorf("cut off: mapping %d wants %d bytes at offset %#x, but the file has only %d",
				i, m.size, m.offset, f.size)
		}
		var slide []byte // an offset and a size
		if field == atSlidMappings {
			slide = entry[24:]
		} else if i == 1 { // before macOS 11 only the second mapping held pointers
			slide = f.header[atOldSlideInfo:]
		}
		if slide != nil && le.Uint64(slide[8:]) != 0 {
			if m.slide, err = f.slideInfo(le.Uint64(slide)); err != nil {
				return nil, fmt.Errorf("mapping %d: %w", i, err)
			}
		}
		mappings = append(mappings, m)
	}
	return mappings, nil
}

// ReadAt reads at a virtual address. Where nothing is mapped it returns io.EOF.
func (c *Cache) ReadAt(p []byte, addr int64) (n int, err error) {
	for n < len(p) {
		rest, err := c.restOfPage(uint64(addr) + uint64(n))
		if err != nil {
			return n, err
		}
		n += copy(p[n:], rest)
	}
	return n, nil
}

func (c *Cache) restOfPage(addr uint64) ([]byte, error) {
	i := sort.Search(len(c.mappings), func(i int) bool { return c.mappings[i].addr > addr }) - 1
	if i < 0 || addr-c.mappings[i].addr >= c.mappings[i].size {
		return nil, io.EOF
	}
	m := c.mappings[i]
	within := (addr - m.addr) % m.pageSize()
	start := addr - within
	page, ok := c.pages[start]
	if !ok {
		var err error
		if page, err = m.page(start - m.addr); err != nil {
			return nil, err
		}
		if len(c.pages) >= maxPagesHeld {
			clear(c.pages)
		}
		c.pages[start] = page
	}
	return page[within:], nil
}

func (m *mapping) pageSize() uint64 {
	if m.slide != nil {
		return m.slide.pageSize
	}
	return plainPageSize
}

// page reads the page that starts the given number of bytes into the mapping.
func (m *mapping) page(start uint64) ([]byte, error) {
	page, err := m.file.read("page", m.offset+start, min(m.pageSize(), m.size-start))
	if err != nil || m.slide == nil {
		return page, err
	}
	return page, m.slide.rebase(page, start/m.slide.pageSize)
}
