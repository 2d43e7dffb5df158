// Package jsonfile holds the rules of anetool's JSON, for writing it and for
// reading back what users saved: lists are never null, map keys are sorted, and
// NaN and the infinities are the strings "NaN", "Infinity" and "-Infinity".
package jsonfile

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/anetool/anetool/internal/textfile"
)

var options = sync.OnceValue(func() json.Options { return Options(nil, nil) })

// Options returns the rules, with a caller's own functions added. Either may be nil.
func Options(marshalers *json.Marshalers, unmarshalers *json.Unmarshalers) json.Options {
	return json.JoinOptions(
		json.Deterministic(true),
		jsontext.AllowInvalidUTF8(true),
		json.WithMarshalers(json.JoinMarshalers(marshalers,
			json.MarshalToFunc(marshalNonFinite[float64]), json.MarshalToFunc(marshalNonFinite[float32]))),
		json.WithUnmarshalers(json.JoinUnmarshalers(unmarshalers,
			json.UnmarshalFromFunc(unmarshalNonFinite[float64]), json.UnmarshalFromFunc(unmarshalNonFinite[float32]))),
	)
}

// Marshal returns v as compact JSON.
func Marshal(v any) ([]byte, error) { return json.Marshal(v, options()) }

// MarshalIndent returns v as JSON for people to read, with a final newline.
func MarshalIndent(v any) ([]byte, error) {
	data, err := json.Marshal(v, options(), jsontext.WithIndent("  "))
	return append(data, '\n'), err
}

// Unmarshal reads data, in any encoding that textfile takes, into v.
func Unmarshal(data []byte, v any) error {
	return json.Unmarshal(textfile.Clean(data), v, options())
}

func marshalNonFinite[T float32 | float64](enc *jsontext.Encoder, v T) error {
	if f := float64(v); math.IsNaN(f) || math.IsInf(f, 0) {
		return enc.WriteToken(jsontext.Float(f))
	}
	return errors.ErrUnsupported // asks for the default encoding
}

func unmarshalNonFinite[T float32 | float64](dec *jsontext.Decoder, v *T) error {
	if dec.PeekKind() != '"' {
		return errors.ErrUnsupported // asks for the default decoding
	}
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	f, err := strconv.ParseFloat(token.String(), 64)
	if err != nil {
		return fmt.Errorf("%q is not a number", token.String())
	}
	*v = T(f)
	return nil
}
