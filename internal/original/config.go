package original

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/value"
)

const (
	listConfig  = "inputPath outputPath "
	modelConfig = "providerId prompt model temperature max_tokens"
	toolConfig  = "toolName toolDescription"
)

// configKeys lists the types that carry over, with the keys that do.
var configKeys = map[string]string{
	"trigger:manual": "", "trigger:cron": "schedule timezone", "trigger:webhook": "path method token",
	"action:http": "url method headers body", "tool:http": "url method headers body",
	"action:shell_command": "command workingDirectory timeoutSeconds", "tool:shell_command": "command workingDirectory timeoutSeconds",
	"action:pipeline_get": "pipelineId includeDefinition", "tool:pipeline_get": "pipelineId includeDefinition " + toolConfig,
	"action:pipeline_run": "pipelineId params", "tool:pipeline_run": "pipelineId arguments " + toolConfig,
	"tool:pipeline_list": "", "tool:pipeline_create": toolConfig, "tool:pipeline_update": toolConfig, "tool:pipeline_delete": toolConfig,
	"logic:condition": "expression", "logic:switch": "conditions", "logic:merge": "mode", "logic:aggregate": "idOverrides",
	"logic:sort": listConfig + "fieldPath direction valueType", "logic:limit": listConfig + "maxItems",
	"logic:remove_duplicates": listConfig + "strategy fieldPath keep", "logic:summarize": listConfig + "groupByPath metrics",
	"logic:return": "value", "llm:prompt": modelConfig, "llm:agent": modelConfig + " enableSkills", "visual:group": "color width height",
}

// draft is a config being written. Keys that end up blank are left out.
type draft struct{ value.Builder }

func (d *draft) text(key, text string) { d.Set(key, value.String(text)) }

func (d *draft) finish() value.Value {
	var kept []value.Member
	for key, v := range d.Value().Members() {
		if !isBlank(v) || key == "outputPath" || key == "value" {
			kept = append(kept, member(key, v))
		}
	}
	if len(kept) == 0 {
		return value.Value{}
	}
	return value.Object(kept...)
}

func isBlank(v value.Value) bool {
	return v.IsZero() || slices.Contains([]string{`""`, "null", "{}", "[]"}, v.JSON())
}

// configure writes a node's config.
func (t *translator) configure(n *node) {
	s, kind := scope{n, t, false}, catalog.KindOf(n.Type)
	keys, known := configKeys[n.Type]
	if n.Type == "logic:switch" && !n.written.Get("cases").IsZero() && isBlank(n.written.Get("conditions")) {
		n.Type, known = "logic:switch_by_key", false
	}
	if !known && !n.isPlugin() {
		t.note(n, "there is no %s here; it is kept as a placeholder, to be replaced before the pipeline can run", n.Type)
		if n.written.Kind() == value.KindObject {
			n.Config = n.written
		}
		return
	}
	literal := kind == catalog.Trigger || kind == catalog.Visual || n.isList() || n.Type == "logic:aggregate"
	var config draft
	for key, v := range n.written.Members() {
		switch {
		case slices.Contains([]string{"errorPolicy", "label", "type", "enabled"}, key) && (known || key == "errorPolicy"):
		case known && !slices.Contains(strings.Fields(keys), key):
			if !isBlank(v) && v.JSON() != "false" {
				t.note(n, "the setting %s has no counterpart here, and was left out", key)
			}
		case literal || known && slices.Contains([]string{"expression", "conditions", "value", "params"}, key):
			config.Set(key, v)
		default:
			config.Set(key, s.value(v))
		}
	}
	if kind == catalog.Tool && known {
		s.nameTool(&config)
	}
	if n.Config = config.Value(); known {
		s.adapt(&config)
		n.Config = config.finish()
	}
}

// adapt makes up for the ways in which a type differs from the original's.
func (s scope) adapt(config *draft) {
	written := func(key string) string { return s.written.Get(key).Text() }
	if method := written("method"); method != "" && !strings.Contains(method, "{{") {
		config.text("method", strings.ToUpper(method))
	}
	for key, meaning := range map[string]string{"providerId": "a provider's name", "pipelineId": "the id that the pipeline has here"} {
		if !isBlank(config.Get(key)) {
			s.t.note(s.node, "%s names something of the old server; replace it by %s", key, meaning)
		}
	}
	switch s.Type {
	case "trigger:webhook":
		config.text("path", strings.TrimPrefix(strings.TrimPrefix(written("path"), "/webhook/"), "/"))
		config.text("respond", "summary")
		if config.text("token", inert(written("token"))); written("token") != "" {
			s.t.note(s.node, "the token stands in the file; move it to a secret before you share that")
		}
	case "trigger:cron":
		if zone := written("timezone"); zone != "" && zone != "UTC" {
			s.t.note(s.node, "the schedule now follows the time zone %s, which the original ignored", zone)
		}
	case "action:http", "tool:http":
		s.adaptRequest(config)
	case "action:shell_command", "tool:shell_command":
		s.t.note(s.node, "a non-zero exit or a timeout is now a failure, a template's value is literal text, and the server's environment is not passed on")
		if seconds, _ := s.written.Get("timeoutSeconds").Int64(); s.agent != nil {
			s.Timeout = fmt.Sprintf("%ds", cmp.Or(seconds, 60))
		}
	case "action:pipeline_run":
		config.Set("params", s.structure(written("params")))
	case "logic:return":
		config.Set("value", s.structure(written("value")))
	case "logic:condition":
		config.text("expression", s.condition(written("expression")))
	case "logic:switch":
		var conditions []value.Value
		for _, c := range s.written.Get("conditions").Elements() {
			conditions = append(conditions, c.With(member("expression", value.String(s.condition(c.Get("expression").Text())))))
		}
		config.Set("conditions", value.Array(conditions...))
	case "logic:aggregate":
		config.Set("idOverrides", value.Merge(cmp.Or(config.Get("idOverrides"), value.EmptyObject), value.Object(s.aliases...)))
	case "llm:prompt":
		if temperature, _ := s.written.Get("temperature").Float64(); temperature == 0 {
			config.Set("temperature", value.Trusted("0.7"))
		}
		s.t.note(s.node, "an answer that max_tokens cuts off now fails the node")
	case "llm:agent":
		config.Set("temperature", value.Null) // the original never sent these two
		config.Set("max_tokens", value.Null)
		config.Set("maxTurns", value.Int(64))
		s.t.note(s.node, "the original's fixed system prompt is not sent; write your own under system")
	}
}

func (s scope) adaptRequest(config *draft) {
	s.Timeout = "30s"
	config.Set("acceptStatus", value.Strings([]string{"4xx", "5xx"}))
	headers := config.Get("headers")
	typed := slices.ContainsFunc(headers.Names(), func(name string) bool { return strings.EqualFold(name, "Content-Type") })
	if !isBlank(config.Get("body")) && !typed {
		config.Set("headers", value.Merge(cmp.Or(headers, value.EmptyObject), value.Object(member("Content-Type", value.String("application/json")))))
	}
	if template.MatchString(s.written.Get("url").Text()) || template.MatchString(s.written.Get("body").Text()) {
		s.t.note(s.node, "values are now escaped for their place in the URL and the body; raw() opts out")
	}
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// nameTool fixes the name that the model knew the tool by.
func (s scope) nameTool(config *draft) {
	name := strings.ToLower(cmp.Or(s.written.Get("toolName").Text(), s.Label, s.ID))
	if name = cmp.Or(strings.Trim(notInName.ReplaceAllString(name, "_"), "_"), "tool"); name[0] <= '9' {
		name = "tool_" + name
	}
	if s.t.tools[s.agent] == nil {
		s.t.tools[s.agent] = names{}
	}
	config.text("toolName", s.t.tools[s.agent].free(name, "_"))
	switch s.Type {
	case "tool:http", "tool:shell_command", "tool:pipeline_run", "tool:pipeline_get":
		s.t.note(s.node, "the model can no longer override this tool's fields; declare arguments for what it may choose")
	case "tool:pipeline_create", "tool:pipeline_update", "tool:pipeline_delete":
		s.t.note(s.node, "this tool now works on drafts only, in this server's format")
	}
}
