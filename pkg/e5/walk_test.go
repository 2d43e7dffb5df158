package e5_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/google/go-cmp/cmp"

	"github.com/anetool/anetool/pkg/e5"
)

func flatc(tb testing.TB, name string) []byte {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "flatc", name+".bin"))
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func walk(t *testing.T, data []byte) *e5.Layout {
	t.Helper()
	l, err := e5.Walk(data)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// checkLayout holds that whatever Walk reports lies inside the file.
func checkLayout(t *testing.T, data []byte) {
	t.Helper()
	l, err := e5.Walk(data)
	if err != nil {
		return
	}
	check := func(r e5.Range) {
		if r.Start < 0 || r.End < r.Start || r.End > len(data) {
			t.Fatalf("range %v is not inside %d bytes", r, len(data))
		}
	}
	for _, f := range l.Fields {
		check(f.At)
		check(f.Target)
	}
	for _, gap := range l.Unreached {
		check(gap.Range)
	}
}

// leaves lists the values in a layout, without its tables and lists.
func leaves(l *e5.Layout) []string {
	var list []string
	for _, f := range l.Fields {
		if !slices.Contains([]string{"table", "list", "bytes", "record"}, f.Kind) {
			list = append(list, fmt.Sprintf("%s %s %s", strings.TrimPrefix(f.Path, "root."), f.Kind, f.Value))
		}
	}
	return list
}

// The expected values are those of the .json files from which flatc made the buffers.
func TestWalkUnrelatedSchemas(t *testing.T) {
	for name, want := range map[string][]string{
		"orchard": {
			"slot0 string Vergers de l'Été",
			"slot1[0].slot0 string pear",
			"slot1[0].slot1 scalar 12 (0xc)",
			"slot1[0].slot2 struct 0000c03f0000204000006040",
			"slot1[0].slot3 vector [300, 410, 520]",
			"slot1[0].slot4 scalar 1",
			"slot1[0].slot5.slot0 scalar 2019 (0x7e3)",
			"slot1[0].slot5.slot1 string late",
			"slot1[1].slot0 string quince",
			"slot1[1].slot1 scalar 3",
			"slot1[1].slot4 scalar 2",
			"slot1[1].slot5.slot0 string hawthorn",
			"slot1[2].slot0 string medlar",
			"slot1[2].slot1 scalar 8",
			"slot2[0] string south",
			"slot2[1] string ",
			"slot2[2] string walled",
			"slot3 scalar 5000000000 (0x12a05f200)",
			"slot4 scalar 1",
			"slot5 vector [0000803f0000004000004040, 000080400000a0400000c040]",
			"slot6 vector [4, 8, 12]",
			"slot7 vector [700, 650, 810, 590]",
			"slot9 vector []",
			"file_identifier string ORCH",
		},
		"parcel": {
			"slot0 string fragile",
			"slot1.buffer.slot0 string the orchard",
			"slot1.buffer.slot1 vector [1001, 1002]",
			"slot2 vector [1, 2, 250, 4, 5]",
			"slot3 scalar 1250 (0x4e2)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			data := flatc(t, name)
			if _, err := e5.Parse(data); !errors.Is(err, e5.ErrSchema) {
				t.Errorf("Parse: error %v, want ErrSchema", err)
			}
			l := walk(t, data)
			if diff := cmp.Diff(want, leaves(l)); diff != "" {
				t.Error(diff)
			}
			if len(l.Unreached) > 0 || len(l.Problems) > 0 {
				t.Errorf("unreached %v, problems %v", l.Unreached, l.Problems)
			}
			for n := range data {
				checkLayout(t, data[:n:n])
			}
		})
	}
}

func TestWalkListsUnreachedBytes(t *testing.T) {
	data := flatc(t, "parcel")
	want := []e5.Gap{{Range: e5.Range{Start: len(data), End: len(data) + 4}, Hex: "deadbeef"}}
	if diff := cmp.Diff(want, walk(t, append(data, 0xde, 0xad, 0xbe, 0xef)).Unreached); diff != "" {
		t.Error(diff)
	}
}

func TestWalkNamesKnownFieldsAndReachesTheRest(t *testing.T) {
	source := mixed()
	source.Extra = true
	data := source.Bytes()
	if l := walk(t, data); len(l.Unreached) > 0 {
		t.Errorf("unreached: %v", l.Unreached)
	}
	if f := fieldAt(t, data, "header.magic"); f.Inferred || string(data[f.At.Start:f.At.End]) != "\xe5\xe4" {
		t.Errorf("magic: %+v", f)
	}
	if f := fieldAt(t, data, "value.shape"); f.Inferred || f.Value != "[1, 8]" || f.Target.End-f.Target.Start != 4+2*8 {
		t.Errorf("a shape in a nested record: %+v", f)
	}
	if f := fieldAt(t, data, "frame.slot6"); !f.Inferred || f.Value != "extra" {
		t.Errorf("an extra slot in a nested record: %+v", f)
	}
}

// Each table refers to the next twice, which as a tree would be 2^200 fields.
func TestWalkVisitsSharedTablesOnceAndStopsAtDepth(t *testing.T) {
	b := flatbuffers.NewBuilder(0)
	next := b.CreateString("bottom")
	for range 200 {
		b.StartObject(2)
		b.PrependUOffsetTSlot(0, next, 0)
		b.PrependUOffsetTSlot(1, next, 0)
		next = b.EndObject()
	}
	b.Finish(next)
	l := walk(t, b.FinishedBytes())
	if len(l.Fields) != 1+2*64 || !strings.Contains(fmt.Sprint(l.Problems), "more than 64 deep") || len(l.Unreached) == 0 {
		t.Errorf("%d fields, problems %v, unreached %v", len(l.Fields), l.Problems, l.Unreached)
	}
}
