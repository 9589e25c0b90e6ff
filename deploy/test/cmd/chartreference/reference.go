package main

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

const referenceHead = `# Chart values

<!-- Written by make generate, from the comments in charts/refit/values.yaml. -->

The chart refuses a value that is not here, and values that cannot work together.
[Installing](../operating/install.md) shows them in use.

| Value | Default | Meaning |
|---|---|---|
`

// reference turns values.yaml into a page with a row for each comment. A comment on a key covers all
// below it, and a value that none covers is an error.
func reference(values []byte) (string, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(values, &document); err != nil {
		return "", fmt.Errorf("parsing the values: %w", err)
	}
	var page strings.Builder
	page.WriteString(referenceHead)
	for _, top := range document.Content {
		if err := writeRows(&page, "", top, ""); err != nil {
			return "", err
		}
	}
	return page.String(), nil
}

// writeRows describes a mapping. covered is the comment of the nearest key above it that has one.
func writeRows(page *strings.Builder, prefix string, mapping *yaml.Node, covered string) error {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		path, meaning := prefix+key.Value, sentence(key.HeadComment)
		if value.Kind == yaml.MappingNode && len(value.Content) > 0 && value.Style != yaml.FlowStyle {
			if meaning != "" {
				fmt.Fprintf(page, "| `%s` | | %s |\n", path, meaning)
			}
			if err := writeRows(page, path+".", value, covered+meaning); err != nil {
				return err
			}
			continue
		}
		if meaning+covered == "" {
			return fmt.Errorf("%s has no comment", path)
		}
		value.Style |= yaml.FlowStyle
		text, err := yaml.Marshal(value)
		if err != nil {
			return fmt.Errorf("encoding the default of %s: %w", path, err)
		}
		fmt.Fprintf(page, "| `%s` | `%s` | %s |\n", path, strings.TrimSpace(string(text)), meaning)
	}
	return nil
}

func sentence(comment string) string {
	var words []string
	for line := range strings.Lines(comment) {
		words = append(words, strings.Fields(strings.TrimPrefix(line, "#"))...)
	}
	return strings.ReplaceAll(strings.Join(words, " "), "|", `\|`)
}
