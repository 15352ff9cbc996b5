package main

import (
	"testing"

	"github.com/emerald-flow/emerald/pkg/pluginsdk/plugintest"
)

func TestGreetRemembersTheLastName(t *testing.T) {
	h := plugintest.New(t, plugin)
	if _, err := h.Action("greet", `{"name": "Ada"}`, `{}`); err != nil {
		t.Fatal(err)
	}
	output, err := h.Action("greet", `{"name": "Grace", "times": 2}`, `{}`)
	if want := `{"greeting":"Hello, Hello, Grace","previous":"Ada"}`; err != nil || output != want {
		t.Errorf("got %s, %v; want %s", output, err, want)
	}
}

func TestGreetNeedsAName(t *testing.T) {
	if _, err := plugintest.New(t, plugin).Action("greet", `{}`, `{}`); err == nil || err.Error() != "name is required" {
		t.Errorf("got %v", err)
	}
}
