package original

import (
	"cmp"
	"slices"
	"strings"

	"github.com/emerald-flow/emerald/internal/catalog"
)

const (
	requestKeys = "path method body raw_body headers query content_type remote_ip user_agent"
	modelKeys   = "providerId providerName providerType prompt model temperature max_tokens content toolCalls usage status"
)

// outputKeys lists all the keys that a type's output had in the original, if they are fixed.
var outputKeys = map[string]string{
	"trigger:webhook":      "triggered_by " + requestKeys,
	"trigger:cron":         "triggered_by schedule timezone",
	"action:http":          "status_code url method response",
	"action:shell_command": "command working_directory exit_code success duration_ms stdout stderr timed_out",
	"action:pipeline_get":  "pipeline",
	"action:pipeline_run":  "execution_id pipeline_id pipeline_name status nodes_run returned return_value",
	"logic:aggregate":      "count items entries byNodeId",
	"llm:prompt":           modelKeys,
	"llm:agent":            modelKeys + " toolResults tools skillsEnabled skills",
}

// context is what the original laid under every node's input: the request, or the parameters.
func (t *translator) context(triggers []string) shape {
	kind := ""
	for _, id := range triggers {
		if own := t.byID[id].Type; own != "trigger:cron" && (kind == "" || own != "trigger:webhook") {
			kind = own
		}
	}
	if kind == "" {
		return nil
	}
	if t.contexts[kind] == nil {
		t.contexts[kind] = &layer{source: "trigger", open: true}
		if kind == "trigger:webhook" {
			t.contexts[kind] = &layer{source: "trigger", keys: strings.Fields(requestKeys)}
		}
	}
	return shape{t.contexts[kind]}
}

func (n *node) isList() bool {
	return slices.Contains([]string{"logic:sort", "logic:limit", "logic:remove_duplicates", "logic:summarize"}, n.Type)
}

// listPaths says where a list node reads and writes. Neither path is empty.
func (n *node) listPaths() (from, to []string) {
	if from = splitPath(n.written.Get("inputPath").Text()); len(from) == 0 {
		from = []string{"items"}
	}
	written := n.written.Get("outputPath")
	switch to = splitPath(written.Text()); {
	case written.IsZero() && n.Type == "logic:summarize":
		return from, []string{"summary"}
	case written.IsZero():
		return from, []string{"items"}
	case len(to) == 0:
		return from, from
	}
	return from, to
}

// describeOutput sets the shapes of a node's output, as it was and as it is.
func (t *translator) describeOutput(n *node) {
	keys, fixed := outputKeys[n.Type]
	own := &layer{source: outputOf(n.ID), keys: strings.Fields(keys), open: !fixed}
	n.oldOut, n.newOut = shape{own}, shape{own}
	switch {
	case catalog.KindOf(n.Type) == catalog.Trigger:
		own.source = "trigger"
		nested := field{name: "input", nested: n.oldIn}
		if n.Type == "trigger:manual" {
			n.oldOut = shape{{fields: []field{{name: "triggered_by", expression: `"manual"`}, nested}}}
		} else if !n.isPlugin() {
			n.oldOut = shape{own, {fields: []field{nested}}}
		}
	case n.Type == "logic:condition" || n.Type == "logic:switch":
		n.oldOut, n.newOut = shape{{wraps: true, fields: append(t.verdicts(n), field{name: "input", nested: n.oldIn})}}, n.newIn
	case n.continues:
		own.keys, own.open = nil, true
		own.renamed = map[string]string{
			"errorMessage": own.source + ".error", "errorNodeId": own.source + ".error_node", "errorNodeType": quote(n.Type),
		}
	case n.isList():
		_, to := n.listPaths()
		own.keys, own.open = to[:1], false
		n.oldOut, n.newOut = overlay(n.oldIn, n.oldOut), overlay(n.newIn, n.newOut)
	case n.Type == "logic:merge":
		own.keys = strings.Fields("merged mode count entries")
	}
}

// verdicts gives what a condition or a switch added to its output, as expressions that work it out again.
func (t *translator) verdicts(n *node) []field {
	holds := func(expression string) string {
		if strings.Contains(expression, "now(") {
			t.note(n, "a node that reads this one's result evaluates the expression again, at a later time")
		}
		return "(" + template.ReplaceAllString(quotedTemplate.ReplaceAllString(scope{n, t, true}.condition(expression), "string($1)"), "($1)") + ")"
	}
	if n.Type == "logic:condition" {
		written := n.written.Get("expression").Text()
		return []field{{name: "condition", expression: quote(written)}, {name: "result", expression: holds(written)}}
	}
	var matches []field
	var all []string
	for _, condition := range n.written.Get("conditions").Elements() {
		all = append(all, holds(condition.Get("expression").Text()))
		matches = append(matches, field{name: condition.Get("id").Text(), expression: all[len(all)-1]})
	}
	some := "(" + cmp.Or(strings.Join(all, " || "), "false") + ")"
	none := "(!" + some + ")"
	return []field{
		{name: "matches", nested: shape{{fields: append(matches, field{name: "default", expression: none})}}},
		{name: "matchedCount", expression: "count([" + strings.Join(all, ", ") + "])"},
		{name: "hasMatch", expression: some}, {name: "defaultMatched", expression: none},
	}
}
