package ai

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/emerald-flow/emerald/internal/catalog"
	"github.com/emerald-flow/emerald/internal/llm/toolspec"
	"github.com/emerald-flow/emerald/internal/value"
)

var skillName = toolspec.Parameter{Name: "name", Type: "string", Required: true, Description: "The skill's name"}

func (b *toolbox) hasSkills() bool { return b.skills != nil && len(b.skills.List()) > 0 }

func (b *toolbox) skillTools() []tool {
	if !b.hasSkills() {
		return nil
	}
	return []tool{{
		ToolDefinition: catalog.ToolDefinition{
			Name: "load_skill", Description: "Gives a skill's instructions, and the names of its files.", Parameters: toolspec.Parameters(skillName),
		},
		answer: func(args value.Value) (value.Value, error) {
			content, err := b.skills.Load(args.Get("name").Text())
			if err != nil {
				return value.Value{}, err
			}
			return value.Of(content)
		},
	}, {
		ToolDefinition: catalog.ToolDefinition{
			Name: "read_skill_file", Description: "Gives the text of one of a skill's files.",
			Parameters: toolspec.Parameters(skillName, toolspec.Parameter{Name: "file", Type: "string", Required: true, Description: "A name that load_skill gave"}),
		},
		answer: func(args value.Value) (value.Value, error) {
			data, err := b.skills.ReadFile(args.Get("name").Text(), args.Get("file").Text())
			if err == nil && !utf8.Valid(data) {
				err = fmt.Errorf("the file %s is not UTF-8 text", args.Get("file"))
			}
			return value.Object(text("text", string(data))), err
		},
	}}
}

func (b *toolbox) skillsPrompt() string {
	if !b.hasSkills() {
		return ""
	}
	lines := []string{"You have these skills. When one suits the task, call load_skill first and follow what it says."}
	for _, skill := range b.skills.List() {
		lines = append(lines, "- "+skill.Name+": "+strings.Join(strings.Fields(skill.Description), " "))
	}
	return strings.Join(lines, "\n")
}

func (b *toolbox) skillNames() (names []string) {
	for _, skill := range b.skills.List() {
		names = append(names, skill.Name)
	}
	return names
}
