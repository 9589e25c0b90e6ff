package main

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

type schema = apiextensionsv1.JSONSchemaProps

// kind pairs a schema, which has the words and the rules, with a Go type, which tells where Kubernetes' own types begin.
type kind struct {
	definition apiextensionsv1.CustomResourceDefinitionSpec
	goType     reflect.Type
}

type page struct {
	strings.Builder
	// titles holds the heading of each type that has one, and waiting those whose tables are yet to be written.
	titles  map[reflect.Type]string
	waiting []section
}

type section struct {
	goType reflect.Type
	schema schema
}

func render(kinds []kind) string {
	p := &page{titles: map[reflect.Type]string{}}
	p.WriteString(
		"# API reference\n\n`make generate` writes this page from the CRDs. A field in bold is required. A type with no link is Kubernetes' own.\n\n",
	)
	p.WriteString("| Kind | Versions | Scope |\n|---|---|---|\n")
	for _, k := range kinds {
		var versions []string
		for _, version := range k.definition.Versions {
			versions = append(versions, "`"+k.definition.Group+"/"+version.Name+"`")
		}
		fmt.Fprintf(p, "| %s | %s | %s |\n", p.link(k.goType), strings.Join(versions, ", "), k.definition.Scope)
	}
	for _, k := range kinds {
		root := *k.definition.Versions[len(k.definition.Versions)-1].Schema.OpenAPIV3Schema
		fmt.Fprintf(p, "\n## %s\n\n%s\n\n", k.goType.Name(), oneLine(root.Description))
		for p.table(section{k.goType, root}); len(p.waiting) > 0; {
			next := p.waiting[0]
			p.waiting = p.waiting[1:]
			fmt.Fprintf(p, "\n### %s\n\n", p.titles[next.goType])
			p.table(next)
		}
	}
	return p.String()
}

func ours(t reflect.Type) bool { return strings.HasPrefix(t.PkgPath(), "refit.dev/") }

func (p *page) link(t reflect.Type) string {
	if p.titles[t] == "" {
		title := t.Name()
		for _, taken := range p.titles {
			if taken == t.Name() {
				title += " of " + strings.Split(t.PkgPath(), "/")[3]
			}
		}
		p.titles[t] = title
	}
	return fmt.Sprintf("[%s](#%s)", p.titles[t], strings.ToLower(strings.ReplaceAll(p.titles[t], " ", "-")))
}

func (p *page) table(s section) {
	p.WriteString("| Field | Type | Meaning |\n|---|---|---|\n")
	p.rows(s)
}

func (p *page) rows(s section) {
	for field := range s.goType.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch property := s.schema.Properties[name]; {
		case name == "metadata" && field.Anonymous, field.Name == "TypeMeta":
		case name == "" && ours(field.Type):
			p.rows(section{field.Type, s.schema})
		case name == "":
			fmt.Fprintf(p, "| … | | Every field of a %s |\n", field.Type.Name())
		case slices.Contains(s.schema.Required, name):
			fmt.Fprintf(p, "| **`%s`** | %s | %s |\n", name, p.typeOf(field.Type, property), meaning(property))
		default:
			fmt.Fprintf(p, "| `%s` | %s | %s |\n", name, p.typeOf(field.Type, property), meaning(property))
		}
	}
}

func (p *page) typeOf(t reflect.Type, s schema) string {
	switch {
	case t.Kind() == reflect.Pointer:
		return p.typeOf(t.Elem(), s)
	case t.Kind() == reflect.Slice && s.Items != nil:
		return "list of " + p.typeOf(t.Elem(), *s.Items.Schema)
	case t.Kind() == reflect.Map && s.AdditionalProperties != nil:
		return "map of " + p.typeOf(t.Elem(), *s.AdditionalProperties.Schema)
	case t.Kind() != reflect.Struct:
		return s.Type
	case !ours(t):
		return t.Name()
	case p.titles[t] == "":
		p.waiting = append(p.waiting, section{t, s})
	}
	return p.link(t)
}

func meaning(s schema) string {
	parts := []string{oneLine(s.Description)}
	var values []string
	for _, value := range s.Enum {
		if text := strings.Trim(string(value.Raw), `"`); text != "" {
			values = append(values, "`"+text+"`")
		}
	}
	if len(values) > 0 {
		parts = append(parts, "One of "+strings.Join(values, ", ")+".")
	}
	if s.Default != nil {
		parts = append(parts, "Default: `"+strings.Trim(string(s.Default.Raw), `"`)+"`.")
	}
	if s.Minimum != nil && s.Maximum != nil {
		parts = append(parts, fmt.Sprintf("From %g to %g.", *s.Minimum, *s.Maximum))
	}
	if most := cmp.Or(s.MaxItems, s.MaxProperties); most != nil {
		parts = append(parts, fmt.Sprintf("At most %d.", *most))
	}
	return strings.Join(parts, " ")
}

func oneLine(text string) string {
	return strings.NewReplacer("|", `\|`, "<", "&lt;").Replace(strings.Join(strings.Fields(text), " "))
}
