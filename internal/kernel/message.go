package kernel

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"time"
)

// protocolVersion is the version of Jupyter's protocol that GoNB implements.
const protocolVersion = "5.4"

// delimiter is the frame between a message's route and its signature.
var delimiter = []byte("<IDS|MSG>")

// signedFrames is how many frames the signature covers: the header, the parent's header, the metadata and the content.
const signedFrames = 4

// fields is a JSON object.
type fields = map[string]any

// header identifies a message.
type header struct {
	ID       string `json:"msg_id,omitempty"`
	Type     string `json:"msg_type,omitempty"`
	Session  string `json:"session,omitempty"`
	Username string `json:"username"`
	Date     string `json:"date,omitempty"`
	Version  string `json:"version,omitempty"`
}

// message is one message of Jupyter's protocol.
type message struct {
	route    [][]byte // the sockets that a request came through, and that its reply goes back through
	header   header
	parent   header // of the request that this message answers
	metadata json.RawMessage
	content  json.RawMessage
	buffers  [][]byte
}

// newMessage returns a message that answers no other.
func newMessage(msgType string, content any) message {
	date := time.Now().UTC().Format("2006-01-02T15:04:05.000000Z")
	return message{
		header:   header{ID: rand.Text(), Type: msgType, Date: date, Version: protocolVersion},
		metadata: encode(fields{}),
		content:  encode(content),
	}
}

// child returns a message that answers m.
func (m message) child(msgType string, content any) message {
	child := newMessage(msgType, content)
	child.route = m.route
	child.parent = m.header
	return child
}

// decode fills content with the message's content. A field that is missing, or of another type, is left as it is.
func (m message) decode(content any) { _ = json.Unmarshal(m.content, content) }

// encode is for strings, numbers and valid JSON, and objects of those, which always have an encoding.
func encode(value any) json.RawMessage {
	data, _ := json.Marshal(value)
	return data
}

// sign returns the HMAC of the frames, in hexadecimal. An empty key turns signing off.
func sign(key string, frames [][]byte) []byte {
	if key == "" {
		return nil
	}
	mac := hmac.New(sha256.New, []byte(key))
	for _, frame := range frames {
		mac.Write(frame)
	}
	return hex.AppendEncode(nil, mac.Sum(nil))
}

// frames returns the message as ZeroMQ carries it.
func (m message) frames(key string) [][]byte {
	signed := [][]byte{encode(m.header), encode(m.parent), m.metadata, m.content}
	return slices.Concat(m.route, [][]byte{delimiter, sign(key, signed)}, signed, m.buffers)
}

// parseMessage is the inverse of [message.frames].
func parseMessage(key string, frames [][]byte) (message, error) {
	at := slices.IndexFunc(frames, func(frame []byte) bool { return bytes.Equal(frame, delimiter) })
	if at < 0 || len(frames) < at+2+signedFrames {
		return message{}, errors.New("the message is incomplete")
	}
	signature := frames[at+1]
	signed := frames[at+2:][:signedFrames]
	if key != "" && !hmac.Equal(signature, sign(key, signed)) {
		return message{}, errors.New("the message has a wrong signature")
	}
	m := message{route: frames[:at], metadata: signed[2], content: signed[3], buffers: frames[at+2+signedFrames:]}
	err := errors.Join(json.Unmarshal(signed[0], &m.header), json.Unmarshal(signed[1], &m.parent))
	return m, err
}
