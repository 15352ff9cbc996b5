package web

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/egress"
	"github.com/emerald-flow/emerald/internal/nodes/nodetest"
	"github.com/emerald-flow/emerald/internal/value"
)

// site is a loopback server, and a node to call it with.
type site struct {
	t    testing.TB
	url  string
	node *catalog.Node
}

func newSite(t testing.TB, wait time.Duration, handler http.HandlerFunc) site {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client, err := egress.New(egress.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return site{t, server.URL, httpNode(caller{client, wait})}
}

// call runs the node. SITE in the config or the input stands for the server.
func (s site) call(c nodetest.Case) (value.Value, error) {
	c.Config, c.Input = strings.ReplaceAll(c.Config, "SITE", s.url), strings.ReplaceAll(c.Input, "SITE", s.url)
	outcome, err := nodetest.Run(s.t, s.node, c)
	return outcome.Output, err
}

// expect wants a result whole, or after "!" a part of the error.
func expect(t *testing.T, what, got string, err error, want string) {
	t.Helper()
	if part, fails := strings.CutPrefix(want, "!"); fails && (err == nil || !strings.Contains(err.Error(), part)) || !fails && (err != nil || got != want) {
		t.Errorf("%.100s\n got %.300s, %v\nwant %s", what, got, err, want)
	}
}

func TestExamples(t *testing.T) {
	s := newSite(t, patience, func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Date"], w.Header()["Content-Type"] = nil, []string{"application/json"}
		fmt.Fprint(w, `{"id":7,"name":"Ada"}`)
	})
	local := strings.NewReplacer("https://api.example.com", s.url)
	for i := range s.node.Examples {
		example := &s.node.Examples[i]
		example.Config, example.Output = local.Replace(example.Config), local.Replace(example.Output)
	}
	nodetest.Examples(t, []*catalog.Node{s.node})
}

func describe(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %s|%s|%s|%s", r.Method, r.RequestURI, r.Header.Get("X-A"), r.Header.Get("Content-Type"), body)
}

func TestRequests(t *testing.T) {
	s := newSite(t, patience, describe)
	const input = `{"t":"a \"b\"\nC:\\x {{y}}","l":["a","b"],"id":9007199254740993,"p":"a/b","site":"SITE"}`
	const escaped = `a \"b\"\nC:\\x {{y}}`
	for _, c := range [][2]string{
		{`{"url":"SITE/u/{{id}}","headers":{"x-a":"{{id}}"},"body":""}`, `GET /u/9007199254740993|9007199254740993||`},
		{`{"url":"SITE/my é/{{p}}?q=a b&r=100%"}`, `GET /my%20%C3%A9/a%2Fb?q=a%20b&r=100%25|||`},
		{`{"url":"SITE?k=1#f","query":{"z":"{{l}}","no":null,"a b":"{{p}}&"}}`, `GET /?k=1&z=a&z=b&a%20b=a%2Fb%26|||`},
		{`{"url":"SITE","method":"post","body":{"msg":"Hi {{t}}","list":"{{l}}"}}`, `POST /||application/json|{"msg":"Hi ` + escaped + `","list":["a","b"]}`},
		{`{"url":"SITE","method":"PUT","body":"{\"msg\": \"{{t}}\", \"n\": {{id}}}"}`, `PUT /||application/json|{"msg": "` + escaped + `", "n": 9007199254740993}`},
		{`{"url":"SITE","method":"POST","body":"{{l}}"}`, `POST /||application/json|["a","b"]`},
		{`{"url":"SITE","method":"POST","body":"{{p}}","headers":{"content-type":"text/csv"}}`, `POST /||text/csv|a/b`},
		{`{"url":"SITE","method":"POST","body":"p={{p}}"}`, `POST /||` + formType + `|p=a%2Fb`},
		{`{"url":"SITE","method":"POST","body":{"l":"{{l}}"},"headers":{"Content-Type":"` + formType + `"}}`, `POST /||` + formType + `|l=a&l=b`},
		{`{"url":"SITE","method":"POST","body":"<p>{{'<'}}</p>"}`, `POST /||application/xml|<p>&lt;</p>`},
		{`{"url":"SITE","method":"POST","body":"Hi {{p}}"}`, `POST /||text/plain; charset=utf-8|Hi a/b`},
		{`{"url":"SITE","headers":{"X-A":"{{t}}"}}`, `!line break`},
		{`{"url":"SITE","headers":"{{ {a: t} }}"}`, `!line break`},
		{`{"url":"SITE","headers":{"a b":"1"}}`, `!not a header's name`},
		{`{"url":"SITE","headers":{"x-a":"1","X-A":"2"}}`, `!set twice`},
		{`{"url":"SITE","body":{"a":1},"headers":{"Content-Type":"multipart/form-data"}}`, `!cannot be sent as multipart`},
		{`{"url":"SITE","body":{"$file":"made up"}}`, `!among this run's files`},
		{`{"url":"{{site}}/x"}`, `!not a public address`},
		{`{"url":"localhost/x"}`, `!must start with http`},
		{`{"url":"http:///x"}`, `!no valid host`},
		{`{"url":"SITE","acceptStatus":["teapot"]}`, `!not a status`},
	} {
		output, err := s.call(nodetest.Case{Config: c[0], Input: input})
		expect(t, c[0], output.Get("response").Text(), err, c[1])
	}
}

func TestResponses(t *testing.T) {
	for _, c := range [][4]string{
		{"auto", "application/json", `{"z": 9007199254740993, "a": 1.0}`, `{"z":9007199254740993,"a":1.0}`},
		{"auto", "application/problem+json", "\uFEFF[1]", `[1]`},
		{"auto", "application/json", `{"a":`, `"{\"a\":"`},
		{"auto", "application/json", ``, `null`},
		{"auto", "image/png", ``, `null`},
		{"auto", "", `01234`, `"01234"`},
		{"auto", "text/plain; charset=ISO-8859-1", "caf\xe9", `"café"`},
		{"auto", "application/json", "\xff\xfe[\x001\x00]\x00", `[1]`},
		{"auto", "text/html", "<meta charset=shift_jis><p>\x82\xa0</p>", `"<meta charset=shift_jis><p>あ</p>"`},
		{"auto", "text/html", `<p>well formed</p>`, `"<p>well formed</p>"`},
		{"auto", "text/xml", "<?xml version='1.0' encoding='ISO-8859-1'?>\n<r id='007'>\n<i>\xe9</i><i k='v'>2</i><e/> t </r>\n",
			`{"r":{"@id":"007","i":["é",{"@k":"v","#text":"2"}],"e":"","#text":"t"}}`},
		{"auto", "text/xml", `<a>1</a><a>2</a>`, `"<a>1</a><a>2</a>"`},
		{"auto", "text/xml", `<a><b>`, `"<a><b>"`},
		{"auto", "text/plain", "caf\xe9", "file"},
		{"auto", "", "\x89P\x00\xff", "file"},
		{"auto", "application/pdf", "%PDF", "file"},
		{"auto", "text/plain", strings.Repeat("a", largestInline+1), "file"},
		{"file", "application/json", `{"a": 1}`, "file"},
		{"text", "application/json", `{"a": 1}`, `"{\"a\": 1}"`},
		{"text", "text/plain", "caf\xe9", `!not text`},
		{"json", "application/octet-stream", `[1]`, `[1]`},
		{"json", "text/html", `<p>`, `!not valid JSON`},
		{"json", "application/json", strings.Repeat(" ", largestInline+1), `!over 16 MB`},
	} {
		s := newSite(t, patience, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c[1])
			fmt.Fprint(w, c[2])
		})
		output, err := s.call(nodetest.Case{Config: `{"url":"SITE/d/a%20b.bin","responseType":"` + c[0] + `"}`})
		got, sum := output.Get("response").JSON(), sha256.Sum256([]byte(c[2]))
		if file, _ := output.Get("response").File(); file.Name == "a b.bin" && file.SHA256 == hex.EncodeToString(sum[:]) {
			got = "file"
		}
		expect(t, c[1]+" "+c[2], got, err, c[3])
	}
}

func TestCompressedResponses(t *testing.T) {
	var packed bytes.Buffer
	bare, _ := flate.NewWriter(&packed, 1)
	standard, _ := zstd.NewWriter(&packed)
	for encoding, packer := range map[string]io.WriteCloser{
		"gzip": gzip.NewWriter(&packed), "deflate": zlib.NewWriter(&packed), "Deflate": bare, "br": brotli.NewWriter(&packed), "zstd": standard,
	} {
		fmt.Fprint(packer, `{"a":1}`)
		packer.Close()
		body := string(packed.Next(packed.Len()))
		s := newSite(t, patience, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", encoding)
			fmt.Fprint(w, body)
		})
		for config, want := range map[string]string{``: `{"a":1}`, `,"headers":{"Accept-Encoding":"gzip, br"}`: `{"a":1}`, `,"method":"HEAD"`: `null`} {
			output, err := s.call(nodetest.Case{Config: `{"url":"SITE"` + config + `}`})
			expect(t, encoding+config, output.Get("response").JSON(), err, want)
		}
	}
}

func TestStatuses(t *testing.T) {
	s := newSite(t, patience, func(w http.ResponseWriter, r *http.Request) {
		var status int
		_, _ = fmt.Sscan(r.URL.Path[1:], &status)
		w.Header()["Retry-After"], w.Header()["Location"], w.Header()["Link"] = []string{"7"}, []string{"/200"}, []string{"a", "b"}
		w.WriteHeader(status)
		fmt.Fprint(w, "why")
	})
	for status, permanent := range map[int]bool{400: true, 404: true, 408: false, 425: false, 429: false, 500: false} {
		_, err := s.call(nodetest.Case{Config: fmt.Sprintf(`{"url":"SITE/%d"}`, status)})
		expect(t, "message", "", err, fmt.Sprintf("!answered %d %s: why", status, http.StatusText(status)))
		if failure := catalog.FailureOf(err); failure.Permanent != permanent || failure.RetryAfter != 7*time.Second {
			t.Errorf("%d: %+v", status, failure)
		}
	}
	for _, c := range [][2]string{
		{`{"url":"SITE/404","acceptStatus":[404]}`, "404"},
		{`{"url":"SITE/200","acceptStatus":[404]}`, "200"},
		{`{"url":"SITE/503","acceptStatus":["4xx","500-504"]}`, "503"},
		{`{"url":"SITE/500","acceptStatus":["4XX"]}`, "!answered 500"},
		{`{"url":"SITE/302"}`, "200"},
	} {
		output, err := s.call(nodetest.Case{Config: c[0]})
		expect(t, c[0], output.Get("status_code").JSON(), err, c[1])
	}
	output, err := s.call(nodetest.Case{Config: `{"url":"SITE/302","followRedirects":false}`})
	expect(t, "not followed", output.Get("status_code").JSON()+output.Get("headers").Get("Location").Text()+output.Get("headers").Get("Link").JSON(), err, `302/200["a","b"]`)

	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	if got := retryAfter("Thu, 01 Jan 2026 00:01:00 GMT", now); got != time.Minute {
		t.Errorf("Retry-After as a date: %s", got)
	}
}

func TestAnErrorNeverShowsPartOfASecret(t *testing.T) {
	const secret = `ZQZQ "cr/et+9x-long-enough`
	for _, form := range []string{secret, url.QueryEscape(secret), base64.StdEncoding.EncodeToString([]byte(secret))} {
		s := newSite(t, patience, func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, strings.Repeat(".", 990)+form+strings.Repeat("!", 99), http.StatusInternalServerError)
		})
		_, err := s.call(nodetest.Case{Config: `{"url":"SITE","query":{"k":"{{secret.k}}"}}`, Secrets: map[string]string{"k": secret}})
		if err == nil || strings.Contains(err.Error(), form[:4]) || !strings.HasSuffix(err.Error(), "…") {
			t.Errorf("%s: %v", form, err)
		}
	}
	s := newSite(t, patience, describe)
	output, err := s.call(nodetest.Case{Config: `{"url":"{{secret.u}}","responseType":"file"}`, Secrets: map[string]string{"u": s.url + "/hook/t0ken"}})
	expect(t, "file name", output.Get("response").Get("name").Text(), err, "download")
}

func TestFilesAreStreamedBothWays(t *testing.T) {
	const size = 64 << 20
	// The server calls this when the node would be holding the whole file, if it did.
	checkHeap := func() {
		var memory runtime.MemStats
		runtime.GC()
		if runtime.ReadMemStats(&memory); memory.HeapAlloc > size/2 {
			t.Errorf("%d MB are in use", memory.HeapAlloc>>20)
		}
	}
	s := newSite(t, patience, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			_, _ = io.Copy(io.Discard, r.Body)
			http.Redirect(w, r, "/up", http.StatusTemporaryRedirect)
		case "/up":
			checkHeap()
			sum := sha256.New()
			_, _ = io.Copy(sum, r.Body)
			fmt.Fprintf(w, "%d %x", r.ContentLength, sum.Sum(nil))
		default:
			w.Header().Set("Content-Disposition", `attachment; filename="../big.bin"`)
			_, _ = io.CopyN(w, rand.NewChaCha8([32]byte{}), size)
			checkHeap()
		}
	})
	files := nodetest.NewFiles(t, size)
	downloaded, err := s.call(nodetest.Case{Config: `{"url":"SITE"}`, Files: files})
	file, _ := downloaded.Get("response").File()
	expect(t, "download", file.Name, err, "big.bin")
	uploaded, err := s.call(nodetest.Case{Config: `{"url":"SITE/moved","method":"PUT","body":"{{response}}"}`, Input: downloaded.JSON(), Files: files})
	expect(t, "upload", uploaded.Get("response").Text(), err, fmt.Sprint(size, " ", file.SHA256))
	_, err = s.call(nodetest.Case{Config: `{"url":"SITE"}`, Files: nodetest.NewFiles(t, 1<<20)})
	expect(t, "past the limit", "", err, "!too large")
}

func TestStallsAndDrops(t *testing.T) {
	s := newSite(t, 300*time.Millisecond, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/steady":
			for range 20 {
				fmt.Fprint(w, "a")
				w.(http.Flusher).Flush()
				<-time.After(25 * time.Millisecond)
			}
			return
		case "/cut":
			w.Header().Set("Content-Length", "9")
			fmt.Fprint(w, "[1]")
			return
		case "/drop":
			panic(http.ErrAbortHandler)
		case "/begun":
			w.(http.Flusher).Flush()
		}
		<-r.Context().Done()
	})
	for path, want := range map[string]string{
		"/steady": strings.Repeat("a", 20), "/silent": "!no progress", "/begun": "!no progress", "/cut": "!stopped before", "/drop": "!stopped before",
	} {
		output, err := s.call(nodetest.Case{Config: `{"url":"SITE` + path + `"}`})
		expect(t, path, output.Get("response").Text(), err, want)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 400*time.Millisecond)
	defer cancel()
	if _, err := s.call(nodetest.Case{Config: `{"url":"SITE/silent"}`, Context: ctx}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a deadline must replace the patience: %v", err)
	}
}

func TestOnlyIdempotentMethodsRepeat(t *testing.T) {
	for method, want := range map[string]catalog.Effect{"GET": catalog.Repeatable, "DELETE": catalog.Repeatable, "POST": catalog.Once, "PATCH": catalog.Once} {
		if got := Nodes(nil)[0].Effect(catalog.Config{{Name: "method", Value: value.String(method)}}); got != want {
			t.Errorf("%s: %d", method, got)
		}
	}
}
