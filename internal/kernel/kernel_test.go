package kernel

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"cfrlab/internal/testkit"
)

func TestOnlySignedMessagesAreRead(t *testing.T) {
	// The signature is from jupyter_client's Session.sign.
	frames := bytes.Fields([]byte(`page <IDS|MSG> 082cf8667db8fb8e7a594001c4fae972beb7dd3102dbc4ec4a2cc29557bc5f86
		{"msg_id":"7","msg_type":"execute_request"} {} {} {"code":"1"} buffer`))
	m := testkit.Must(parseMessage("secret", frames))
	var content executeRequest
	m.decode(&content)
	if m.header.ID != "7" || content.Code != "1" || string(m.route[0]) != "page" || string(m.buffers[0]) != "buffer" {
		t.Errorf("read %+v", m)
	}
	if again := testkit.Must(parseMessage("other", m.frames("other"))); !reflect.DeepEqual(again, m) {
		t.Errorf("written and read again, it is %+v", again)
	}
	_, err := parseMessage("other", frames)
	testkit.Fails(t, err, "signature")
	for length := range len(frames) - 1 {
		_, err := parseMessage("secret", frames[:length])
		testkit.Fails(t, err, "incomplete")
	}
}

func FuzzWatchCommandsKeepsTheLinesOfGo(f *testing.F) {
	for _, code := range []string{
		"!a 'b'\nx := 1", "//gonb:!* a \\\n b\n%%\nf()", "%env A \\\n!b", "! ", "!a \\",
		"%%bash\n!a", "%%writefile a\n!b",
	} {
		f.Add(code)
	}
	f.Fuzz(func(t *testing.T, code string) {
		before := strings.Split(code, "\n")
		after := strings.Split(watchCommands(code), "\n")
		if len(after) != len(before) {
			t.Fatalf("%q became %q", before, after)
		}
		for i, line := range before {
			isContinued := i > 0 && strings.HasSuffix(before[i-1], `\`)
			if after[i] != line && !isContinued && !strings.ContainsAny(line, "!%") {
				t.Errorf("%q became %q", line, after[i])
			}
		}
	})
}

func TestTextThatIsNoCommandIsNotRewritten(t *testing.T) {
	for _, code := range []string{"%%writefile notes\n!keep", "%env A \\\n!b", "ok := a &&\n\t!b", "!"} {
		if got := watchCommands(code); got != code {
			t.Errorf("%q became %q", code, got)
		}
	}
}

func TestAVarIsForgottenWithAllThatUsesIt(t *testing.T) {
	dir := t.TempDir()
	testkit.OK(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(`package main
import "cfrlab/lib/nb"
type box struct{ data int }
var (
	count = size()
	data, more = nb.Load(
		"file")
	plain = 1
)
func size() int { return nb.Count(data) }
func (b *box) Show() { nb.Show(count) }
func shadows(data box) int { return data.data }
func main() { size() }
`), 0o600))
	declarations := readDeclarations(dir)
	const secondLineOfData = 7
	got := keysOf(withUsers(suspectsAt(declarations, secondLineOfData)[0], declarations))
	if want := []string{"data", "more", "size", "count", "box~Show"}; !slices.Equal(got, want) {
		t.Errorf("forgets %q, want %q", got, want)
	}
	got = keysOf(suspectsAt(declarations, 0))
	if want := []string{"count", "data", "more"}; !slices.Equal(got, want) {
		t.Errorf("with no line it suspects %q, want %q", got, want)
	}
}
