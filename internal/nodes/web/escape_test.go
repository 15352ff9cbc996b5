package web

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/emerald-flow/emerald/internal/egress"
	"github.com/emerald-flow/emerald/internal/nodes/nodetest"
)

func TestTheDeclaredTypeDecidesHowABodyIsEscaped(t *testing.T) {
	bodies := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
	}))
	defer server.Close()
	client, _ := egress.New(egress.Options{})
	send := func(path, contentType, body string) error {
		_, err := nodetest.Run(t, Nodes(client)[0], nodetest.Case{
			Config: fmt.Sprintf(`{"method":"POST","url":%q,"headers":{"content-type":%q},"body":%q}`, server.URL+path, contentType, body),
			Input:  `{"s":"a \"<b>","none":null}`,
		})
		return err
	}
	for _, c := range [][3]string{
		{"text/html", "Hi <i><<input.s>></i>", "Hi <i>a &#34;&lt;b&gt;</i>"},
		{"text/html", "{{s}}", `a "<b>`},
		{"text/plain", "total={{s}}", `total=a "<b>`},
		{"application/json", `"{{s}}"`, `"a \"<b>"`},
		{"application/x-ndjson", "{\"a\":{{s}}}\n{\"b\":\"{{s}}\"}\n", "{\"a\":\"a \\\"<b>\"}\n{\"b\":\"a \\\"<b>\"}\n"},
		{formType, `x={{s}}&payload={"t":"{{s}}","n":{{none}}}&y={{none}}`, `x=a%20%22%3Cb%3E&payload={"t":"a%20%5C%22%3Cb%3E","n":null}&y=`},
	} {
		if err := send("", c[0], c[1]); err != nil {
			t.Errorf("%s: %v", c[1], err)
		} else if got := <-bodies; got != c[2] {
			t.Errorf("%s as %s:\ngot  %s\nwant %s", c[1], c[0], got, c[2])
		}
	}
	if err := send("/users/{{none}}", "text/plain", ""); err == nil || !strings.Contains(err.Error(), "leave a part of the path out") {
		t.Errorf("an empty id gave %v", err)
	}
}
