package render

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/anetool/anetool/internal/jsonfile"
)

// formatVersion is the version of every result that does not state its own.
const formatVersion = 1

type member struct {
	name  string
	value jsontext.Value
}

// encodeObject returns view's members, between format_version and error, and a newline.
func encodeObject(view View, failure *Failure, indent bool) ([]byte, error) {
	members := []member{{"format_version", fmt.Append(nil, formatVersion)}}
	if view != nil {
		own, err := membersOf(view)
		if err != nil {
			return nil, fmt.Errorf("encode the result as JSON: %w", err)
		}
		for _, m := range own {
			switch {
			case m.name == members[0].name:
				members[0] = m
			case m.name != "error" || failure == nil:
				members = append(members, m)
			}
		}
	}
	if failure != nil {
		value, err := jsonfile.Marshal(failure)
		if err != nil {
			return nil, err
		}
		members = append(members, member{"error", value})
	}

	var options []jsontext.Options
	if indent {
		options = append(options, jsontext.WithIndent("  "))
	}
	var out bytes.Buffer
	enc := jsontext.NewEncoder(&out, options...)
	err := enc.WriteToken(jsontext.BeginObject)
	for _, m := range members {
		err = errors.Join(err, enc.WriteToken(jsontext.String(m.name)), enc.WriteValue(m.value))
	}
	err = errors.Join(err, enc.WriteToken(jsontext.EndObject))
	return out.Bytes(), err
}

func membersOf(view View) ([]member, error) {
	data, err := jsonfile.Marshal(view)
	if err != nil {
		return nil, err
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(data))
	if open, err := dec.ReadToken(); err != nil || open.Kind() != '{' {
		return nil, fmt.Errorf("%T is not an object", view)
	}
	var members []member
	for dec.PeekKind() == '"' {
		token, err := dec.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		value, err := dec.ReadValue()
		if err != nil {
			return nil, err
		}
		end := int(dec.InputOffset())
		members = append(members, member{name, data[end-len(value) : end]})
	}
	return members, nil
}
