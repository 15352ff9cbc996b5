package skills

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const sample = "---\nname: pdf\ndescription: Reads files.\n---\n\n# Title\n\n---\nMore\n"

func write(t *testing.T, dir, path, content string) {
	t.Helper()
	path = filepath.Join(dir, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func holds(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("no %q in: %.500s", want, fmt.Sprint(got))
	}
}

func TestSkillReadsTheSameHoweverItWasSaved(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for _, text := range []string{
		sample, utf16, strings.ReplaceAll(sample, "\n", "\r"), "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n"), "\n" + strings.Replace(sample, "---", "--- ", 2),
		strings.Replace(sample, "Reads files.", ">\n  Reads\n  files.", 1),
	} {
		skill, _, err := parse("pdf", []byte(text))
		if err != nil || skill.Name != "pdf" || skill.Description != "Reads files." || skill.text != "# Title\n\n---\nMore\n" {
			t.Errorf("%q gave %+v, %v", text, skill, err)
		}
	}
}

func TestFrontmatterIsChecked(t *testing.T) {
	const valid = "name: pdf\ndescription: D\n"
	for fields, want := range map[string]string{
		"":                            "name is missing or empty; description is missing",
		"name: other\ndescription: D": "must be that of its folder", "name: PDF\ndescription: D": "lowercase",
		"name: p--f\ndescription: D": "single hyphens", "name: -pdf\ndescription: D": "single hyphens",
		"name: " + strings.Repeat("a", 65):                     "name has 65 characters",
		"name: pdf\ndescription: " + strings.Repeat("é", 1025): "line 3: description has 1025 characters",
		"name: pdf\ndescription: Use when: asked":              "line 3: mapping values are not allowed in this context; put a value",
		"name: pdf\ndescription: [a]":                          "description must be a string", "name:\u00a0pdf": "line 2 has a no-break space", "- a": "such as name:", "name: caf\xe9": "not UTF-8",
		valid + "name: pdf": "already defined", valid + "compatibility: ''": "compatibility is missing or empty",
		valid + "compatibility: " + strings.Repeat("a", 501): "may have 500", valid + "metadata: {a: {b: c}}": "metadata must map",
		valid + "allowed-tools: [a]": "allowed-tools must be a string",
	} {
		_, _, err := parse("pdf", []byte("---\n"+fields+"\n---\n"))
		holds(t, err, want)
	}
	skill, unknown, err := parse("cafe\u0301-2", []byte("---\nname: café-2\ndescription: D\nlicense: MIT\nmetadata: {v: 1.10}\nallowed-tools: A B\nmodel: x\n---"))
	holds(t, []any{skill.Name, skill.License, skill.Metadata, skill.AllowedTools, unknown, err}, "[café-2 MIT map[v:1.10] [A B] [model] <nil>]")
}

func TestFilesAreReadOnlyWithinTheSkill(t *testing.T) {
	dir := t.TempDir()
	for path, content := range map[string]string{
		"pdf/SKILL.md": sample, "pdf/refs/a.md": "A", "pdf/.env": "private", "pdf/.git/config": "private", "private": "private",
		"pdf/large": strings.Repeat("x", MaxFileSize+1), "lower/skill.md": sample,
	} {
		write(t, dir, path, content)
	}
	for name, target := range map[string]string{"out": "../private", "in": "refs/a.md"} {
		if err := os.Symlink(target, filepath.Join(dir, "pdf", name)); err != nil {
			t.Fatal(err)
		}
	}
	library := Open(dir, "", nil)
	holds(t, library.Problems(), "named skill.md; rename it")
	content, err := library.Load("pdf")
	holds(t, []any{content.Files, content.MoreFiles, err}, "[[in large refs/a.md] false <nil>]")
	holds(t, content.Text, "# Title")
	for file, want := range map[string]string{
		"refs/a.md": "A<nil>", "./in": "A<nil>", "../private": "within the skill", filepath.Join(dir, "private"): "within the skill", "out": "escapes",
		".env": "begin with a dot", "refs/../.git/config": "begin with a dot", "refs": "not a regular file", "large": "the limit is", "absent": "no such file",
	} {
		text, err := library.ReadFile("pdf", file)
		holds(t, fmt.Sprint(string(text), err), want)
	}
	_, err = library.Load("../pdf")
	holds(t, err, "the skills are [pdf]")

	for i := range MaxFiles {
		write(t, dir, fmt.Sprint("pdf/many/", i), "")
	}
	content, _ = library.Load("pdf")
	holds(t, []any{len(content.Files), content.MoreFiles}, "[500 true]")
}

func TestNearestSkillsFolderIsFound(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, ".agents/skills/x", "")
	holds(t, FindDir("", filepath.Join(dir, "a", "b")), filepath.Join(dir, ".agents", "skills"))
	holds(t, FindDir("mine", dir), filepath.Join(dir, "mine"))
}
