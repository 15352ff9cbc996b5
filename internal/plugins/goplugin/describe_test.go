package goplugin

import (
	"strings"
	"testing"

	"github.com/emerald-flow/emerald/pkg/nodespec"
	"github.com/emerald-flow/emerald/pkg/pluginapi"
)

func TestFieldsNameSaysWhetherItIsAURLOrASecret(t *testing.T) {
	for want, names := range map[string]string{
		"url":    "url URL baseUrl base_url baseurl webhookURL redirect-uri tokenUrl",
		"secret": "token bearerToken api_key APIKey apikey password clientSecret secretValue",
		"plain":  "curl urlPath maxTokens keyword monkey security",
	} {
		for name := range strings.FieldsSeq(names) {
			got, field := "plain", fieldOf(pluginapi.FieldSpec{Name: name})
			if field.Secret {
				got = "secret"
			} else if field.Escape == nodespec.EscapeURL {
				got = "url"
			}
			if got != want {
				t.Errorf("%s is taken for %s, not %s", name, got, want)
			}
		}
	}
}

func TestEveryFaultOfADescriptionIsListed(t *testing.T) {
	faults := check(pluginapi.PluginInfo{ID: "p", APIVersion: pluginapi.APIVersion, Nodes: []pluginapi.NodeSpec{
		{Label: "Nameless", Kind: pluginapi.NodeKindAction},
		{ID: "a", Kind: "logic", Outputs: []pluginapi.OutputHandle{{ID: "onError"}}, Fields: []pluginapi.FieldSpec{{Name: "x"}, {Name: "x"}}},
	}}, "p")
	want := []string{`"Nameless" has no ID`, `the Kind "logic"`, `output whose ID ("onError")`, `field whose Name ("x")`}
	if len(faults) != len(want) {
		t.Fatalf("got %q", faults)
	}
	for i, part := range want {
		if !strings.Contains(faults[i], part) {
			t.Errorf("no %s in %s", part, faults[i])
		}
	}
}
