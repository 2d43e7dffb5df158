package classdump_test

import (
	"fmt"
	"log"

	"github.com/anetool/anetool/pkg/classdump"
)

func ExampleRead() {
	dump, err := classdump.Read("testdata/universal.dylib", classdump.Options{})
	if err != nil {
		log.Fatal(err)
	}
	dump, err = dump.Select(classdump.Filter{Selector: "^loadModel"})
	if err != nil {
		log.Fatal(err)
	}
	for _, class := range dump.Classes {
		for _, method := range class.InstanceMethods {
			fmt.Println(class.Name, method.Signature)
		}
	}
	// Output:
	// _ANEClient - (BOOL)loadModel:(id)arg1 options:(id)arg2 qos:(unsigned int)arg3 error:(id *)arg4
}

func ExampleCompare() {
	before, err := classdump.Read("testdata/saved-v1.json", classdump.Options{})
	if err != nil {
		log.Fatal(err)
	}
	after, err := classdump.Read("testdata/next.dylib", classdump.Options{})
	if err != nil {
		log.Fatal(err)
	}
	diff := classdump.Compare(before, after)
	fmt.Println("added", diff.Added, "removed", diff.Removed)
	// Output:
	// added [_ANEWeight] removed [_ANERequest]
}
