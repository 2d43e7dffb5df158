package trials

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/anetool/anetool/internal/atomicfile"
	"github.com/anetool/anetool/internal/objc"
)

// reload is the "delta reload" of mechramc/Orion, which maderix/ANE found to have no effect.
func (t *trial) reload(l *loaded) {
	t.step("overwrite weights", func() error {
		if len(t.models) != 2 || len(t.models[1].WeightFiles()) != 1 {
			return errors.New("the trial takes a second model, with one weight file")
		}
		name := t.models[1].WeightFiles()[0]
		data, err := t.models[1].WeightFile(name)
		if err != nil {
			return err
		}
		return atomicfile.WriteFile(filepath.Join(l.dir, strings.TrimPrefix(name, "@model_path/")), data)
	})
	t.step("unload", native(l.unload))
	t.step("load again", native(func(p *objc.Pool) { l.load(p, p.Dictionary()) }))
	t.step("evaluate", func() error { return t.measureInPlace(l, l.request.Evaluate) })
}
