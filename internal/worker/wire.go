package worker

import (
	"encoding/gob"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/anetool/anetool/internal/jsonfile"
)

type messageKind uint8

const (
	kindCall      messageKind = iota // to the child: Text is the job
	kindReply                        // the call is over
	kindPhase                        // Text is the phase
	kindTemporary                    // Text is a path to remove
	kindEvent
)

type message struct {
	Kind    messageKind
	Text    string
	Failure *JobError
	Payload payload
}

// payload is an encoded value. It is JSON rather than gob because gob turns a
// pointer to zero into nil, and here nil means "unknown".
type payload struct {
	JSON []byte
	// Sizes has the length of each of blobs, which follow the message on the pipe.
	Sizes []int
	blobs [][]byte
}

func encode(v any) (payload, error) {
	var p payload
	marshalers := json.JoinMarshalers(
		json.MarshalToFunc(func(enc *jsontext.Encoder, blob []byte) error {
			p.blobs, p.Sizes = append(p.blobs, blob), append(p.Sizes, len(blob))
			return enc.WriteToken(jsontext.Int(int64(len(p.blobs) - 1)))
		}),
		json.MarshalToFunc(func(enc *jsontext.Encoder, d time.Duration) error {
			return enc.WriteToken(jsontext.Int(int64(d)))
		}),
	)
	data, err := json.Marshal(v, jsonfile.Options(marshalers, nil), json.FormatNilSliceAsNull(true), json.FormatNilMapAsNull(true))
	p.JSON = data
	return p, err
}

func (p payload) decode(v any) error {
	unmarshalers := json.JoinUnmarshalers(
		json.UnmarshalFromFunc(func(dec *jsontext.Decoder, blob *[]byte) error {
			var index uint
			if err := json.UnmarshalDecode(dec, &index); err != nil {
				return err
			}
			if index >= uint(len(p.blobs)) {
				return fmt.Errorf("the message has no blob %d", index)
			}
			*blob = p.blobs[index]
			return nil
		}),
		json.UnmarshalFromFunc(func(dec *jsontext.Decoder, d *time.Duration) error {
			return json.UnmarshalDecode(dec, (*int64)(d))
		}),
	)
	return json.Unmarshal(p.JSON, v, jsonfile.Options(nil, unmarshalers))
}

type sender struct {
	w   io.Writer
	enc *gob.Encoder
}

func newSender(w io.Writer) *sender { return &sender{w, gob.NewEncoder(w)} }

func (s *sender) send(m message) error {
	err := s.enc.Encode(m)
	for _, blob := range m.Payload.blobs {
		if err == nil {
			_, err = s.w.Write(blob)
		}
	}
	return err
}

// byteReader is what keeps gob from reading past a message into its blobs.
type byteReader interface {
	io.Reader
	io.ByteReader
}

// receive sends messages to out until r ends, and then closes out.
func receive(r byteReader, out chan<- message) {
	defer close(out)
	for dec := gob.NewDecoder(r); ; {
		var m message
		if dec.Decode(&m) != nil {
			return
		}
		for _, size := range m.Payload.Sizes {
			var blob []byte
			if size > 0 {
				blob = make([]byte, size)
			}
			if _, err := io.ReadFull(r, blob); err != nil {
				return
			}
			m.Payload.blobs = append(m.Payload.blobs, blob)
		}
		out <- m
	}
}
