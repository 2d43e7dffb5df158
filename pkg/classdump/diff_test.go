package classdump_test

import (
	"slices"
	"testing"

	"github.com/anetool/anetool/pkg/classdump"
)

func memberNames(changes []classdump.MemberChange) []string {
	return mapped(changes, func(m classdump.MemberChange) string { return string(m.Kind) + " " + m.Name })
}

// The wanted changes are the #ifdefs of testdata/src/sample.m.
func TestCompareReleases(t *testing.T) {
	diff := classdump.Compare(parse(t, fixture(t, "classic.dylib")), parse(t, fixture(t, "next.dylib")))
	check(t, "added", diff.Added, []string{"_ANEWeight"})
	check(t, "removed", diff.Removed, []string{"_ANERequest"})
	check(t, "changed", mapped(diff.Changed, func(c classdump.Change) string { return c.Name }), []string{"_ANEClient"})
	client := diff.Changed[0]
	check(t, "members added", memberNames(client.Added), []string{"instance_method prepare", "ivar _queue"})
	check(t, "members removed", memberNames(client.Removed), []string{"instance_method unloadModel:options:qos:error:", "ivar _connection"})
	check(t, "members retyped", memberNames(client.Retyped), []string{"instance_method loadModel:options:qos:error:", "ivar _handle"})
	check(t, "called", []bool{client.Added[0].CalledByCore, client.Removed[0].CalledByCore}, []bool{false, true})
	for _, want := range []classdump.CoreChange{
		{Method: "-[_ANEClient unloadModel:options:qos:error:]", Change: "removed", Breaks: true},
		{Method: "-[_ANEClient loadModel:options:qos:error:]", Change: "retyped", Breaks: true},
		{Method: "-[_ANERequest setCompletionHandler:]", Change: "class removed", Breaks: true},
	} {
		if !slices.Contains(diff.CoreChanges, want) {
			t.Errorf("%+v is not among %+v", want, diff.CoreChanges)
		}
	}

	back := classdump.Compare(parse(t, fixture(t, "next.dylib")), parse(t, fixture(t, "classic.dylib")))
	check(t, "going back breaks nothing", back.CoreChanges, []classdump.CoreChange{
		{Method: "-[_ANEClient loadModel:options:qos:error:]", Change: "retyped"},
		{Method: "-[_ANEClient unloadModel:options:qos:error:]", Change: "added"},
	})
}

func TestCompareWithAStub(t *testing.T) {
	binary, stub := parse(t, fixture(t, "chained.dylib")), parse(t, []byte(stubV3))
	diff := classdump.Compare(binary, stub)
	check(t, "compared", diff.Compared, classdump.Known{Ivars: true})
	check(t, "an exported class", diff.Removed, []string{"_ANERequest"})
	check(t, "a hidden class", diff.Uncertain, []string{"HiddenRoot"})
	check(t, "an ivar that the binary lacks", memberNames(diff.Changed[0].Added), []string{"ivar _old"})
	check(t, "private ivars and methods", diff.Changed[0].Removed, nil)
	check(t, "retyped", diff.Changed[0].Retyped, nil)
}

func TestCompareWithAFilteredDump(t *testing.T) {
	before, after := parse(t, fixture(t, "chained.dylib")), parse(t, fixture(t, "next.dylib"))
	through := func(filter classdump.Filter) *classdump.Dump {
		picked, err := before.Select(filter)
		if err != nil {
			t.Fatal(err)
		}
		return saved(t, picked)
	}
	if diff := classdump.Compare(through(classdump.Filter{Class: "Child"}), after); !diff.IsEmpty() {
		t.Errorf("what was left out shows as a change: %+v", diff)
	}
	diff := classdump.Compare(through(classdump.Filter{Selector: "^prep"}), after)
	check(t, "a class with its first matching method is not new", diff.Added, nil)
	check(t, "the method", memberNames(diff.Changed[0].Added), []string{"instance_method prepare"})
}

func TestCompareWithListsDeletedByJq(t *testing.T) {
	names := parse(t, []byte(`{"known": {"methods": true, "ivars": true, "categories": true, "unexported": true},
		"classes": [{"name": "Child"}, {"name": "HiddenRoot"}, {"name": "_ANEClient"}, {"name": "_ANERequest"}]}`))
	if diff := classdump.Compare(parse(t, fixture(t, "chained.dylib")), names); !diff.IsEmpty() {
		t.Errorf("deleted lists show as changes: %+v", diff)
	}
}

func TestCompareSeesThroughHowItWasRecorded(t *testing.T) {
	merged := parse(t, []byte(`{"classes": [{"name": "A", "superclass": "Old", "instance_methods": [
		{"selector": "a:", "encoding": "v@:[4i]"}, {"selector": "b", "encoding": "v@:"}]}]}`))
	apart := parse(t, []byte(`{"classes": [{"name": "A", "superclass": "New", "instance_methods": [{"selector": "a:", "encoding": "v24@0:8[4i]16"}]}],
		"categories": [{"name": "More", "class": "A", "instance_methods": [{"selector": "b", "encoding": "v16@0:8"}]}]}`))
	check(t, "changed", classdump.Compare(merged, apart).Changed,
		[]classdump.Change{{Kind: "class", Name: "A", Superclass: &classdump.SuperclassChange{Old: "Old", New: "New"}}})
}

func TestCompareProtocolsAndCategories(t *testing.T) {
	before, after := parse(t, fixture(t, "chained.dylib")), parse(t, fixture(t, "chained.dylib"))
	after.Categories[0].Name = "Renamed"
	after.Protocols = after.Protocols[:1]
	after.Protocols[0].ClassMethods = nil
	diff := classdump.Compare(before, after)
	check(t, "lists", [][]string{diff.AddedCategories, diff.RemovedCategories, diff.AddedProtocols, diff.RemovedProtocols},
		[][]string{{"NSObject (Renamed)"}, {"NSObject (Extras)"}, nil, {"Named"}})
	check(t, "changed", diff.Changed[0].Kind+" "+diff.Changed[0].Name, "protocol Loading")
	check(t, "its method", memberNames(diff.Changed[0].Removed), []string{"class_method preferred"})
}
