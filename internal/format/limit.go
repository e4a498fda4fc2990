package format

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
)

const (
	// bytesPerToken is the usual estimate for English and JSON. No tokenizer is run.
	bytesPerToken = 4
	maxPreview    = 2000
)

// truncation stands in for output that was saved.
type truncation struct {
	Truncated bool   `json:"truncated"`
	SavedTo   string `json:"savedTo"`
	Size      int    `json:"size"`
	Preview   string `json:"preview"`
	Hint      string `json:"hint"`
}

// overflow holds output in memory up to a limit, and past it sends all of it to a file.
type overflow struct {
	store     Store
	extension string
	maxTokens int
	head      []byte
	size      int
	file      *os.File
	err       error
}

func (o *overflow) Write(text []byte) (int, error) {
	o.size += len(text)
	if o.file == nil && (o.size-1)/bytesPerToken < o.maxTokens {
		o.head = append(o.head, text...)
		return len(text), nil
	}
	if o.file == nil {
		if o.file, o.err = o.store.create("result", o.extension); o.err == nil {
			_, o.err = o.file.Write(o.head)
		}
		o.head = append(o.head, text[:min(len(text), maxPreview+1)]...)
	}
	if o.err == nil {
		_, o.err = o.file.Write(text)
	}
	return len(text), o.err
}

// close returns what stands in for the output. It is nil if the output is within the limit or wasn't saved.
func (o *overflow) close() *truncation {
	if o.file != nil {
		o.err = finish(o.file, o.err)
	}
	if o.err != nil {
		o.store.warn("cannot save the long output, so all of it is printed: %v", o.err)
	}
	if o.err != nil || o.file == nil {
		return nil
	}
	// Half of the limit leaves room for escapes and for the other fields.
	end := runeStart(o.head, min(maxPreview, o.maxTokens*bytesPerToken/2))
	return &truncation{true, o.file.Name(), o.size, string(o.head[:end]), readBack(o.file.Name())}
}

func readBack(path string) string {
	if runtime.GOOS == "windows" {
		return `type "` + path + `"`
	}
	return "cat " + phrase.ShellWord(path)
}

// Limit returns value, or if it is longer than maxTokens, saves it and returns
// {truncated, savedTo, size, preview, hint}. With maxTokens 0 there is no limit.
func (s Store) Limit(value rawjson.Value, maxTokens int) (limited rawjson.Value, saved bool) {
	if maxTokens == 0 || (len(value)-1)/bytesPerToken < maxTokens {
		return value, false
	}
	spill := &overflow{store: s, extension: ".json", maxTokens: maxTokens}
	_, _ = spill.Write(asUTF8(value))
	if standIn := spill.close(); standIn != nil {
		return rawjson.MustMarshal(standIn), true
	}
	return value, false
}

// limited prints what render writes, or saves it if it is too long. It is measured and saved as a pipe
// would get it, so the file holds no colour and nothing is cut.
func (p *Printer) limited(render func(*Printer) error) error {
	if p.options.MaxTokens == 0 {
		return cmp.Or(render(p), p.Flush())
	}
	spill := &overflow{store: p.options.Store, extension: "." + p.options.Format, maxTokens: p.options.MaxTokens}
	if !p.PrintsWhole() && p.options.Format != "csv" {
		spill.extension = ".txt"
	}
	piped := &Printer{out: bufio.NewWriterSize(spill, chunkSize), options: Options{Format: p.options.Format, Pretty: p.options.Pretty, RawCells: p.options.RawCells}}
	err := cmp.Or(render(piped), piped.Flush())
	switch standIn := spill.close(); {
	case standIn != nil:
		err = cmp.Or(p.write(rawjson.MustMarshal(standIn), View{Text: standIn.writeText}, false), err)
	case spill.err != nil || p.options.Terminal && p.options.Format != "text":
		err = render(p)
	default: // Text is not rendered twice, since that may save images.
		err = cmp.Or(p.writeText(func(w io.Writer) error { _, err := w.Write(spill.head); return err }), err)
	}
	return cmp.Or(err, p.Flush())
}

func (t *truncation) writeText(w io.Writer, _ rawjson.Value) error {
	_, err := fmt.Fprintf(w, "%s\n[truncated: all %d bytes are saved; read them with: %s]\n", strings.TrimSuffix(t.Preview, "\n"), t.Size, t.Hint)
	return err
}

// Tokens estimates what a text of that many bytes costs a model.
func Tokens(size int) int { return (size + bytesPerToken - 1) / bytesPerToken }
