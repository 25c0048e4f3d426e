package config

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/ralph-box/ralph-box/internal/shared/gate"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

const schemaFile = "../../../schemas/config.schema.json"

type schemaNode struct {
	Description string
	Properties  map[string]schemaNode
	Defs        map[string]schemaNode `json:"$defs"`
}

func (n schemaNode) keys(t *testing.T, prefix string) (keys []string) {
	for key, child := range n.Properties {
		Equal(t, key+" is described", child.Description != "", true)
		keys = append(append(keys, prefix+key), child.keys(t, key+".")...)
	}
	return keys
}

func TestSchemaHasExactlyTheKeys(t *testing.T) {
	var top schemaNode
	data, err := os.ReadFile(schemaFile)
	Must(t, err, json.Unmarshal(data, &top))
	sorted := func(keys []string) string { return strings.Join(slices.Sorted(slices.Values(keys)), " ") }
	Equal(t, "keys", sorted(top.keys(t, "")), sorted(append(fileKeys(), schemaKey)))
	Equal(t, "a gate's keys", sorted(top.Defs["gate"].keys(t, "")),
		sorted(slices.Collect(maps.Keys(gateFields(&gate.Setting{})))))
}

func TestExamplesFitTheSchemaAndLoad(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(schemaFile)
	Must(t, err)
	validate := func(example string) error {
		var value any
		Must(t, yaml.Unmarshal([]byte(example), &value))
		data, err := json.Marshal(value)
		Must(t, err)
		value, err = jsonschema.UnmarshalJSON(bytes.NewReader(data))
		Must(t, err)
		return schema.Validate(value)
	}

	example, err := os.ReadFile("../../../examples/roman/.ralph/config.yaml")
	Must(t, err)
	examples := []string{string(example)}
	pages, _ := filepath.Glob("../../../docs/*/*.md")
	fenced, ofAPlan := regexp.MustCompile("(?s)```yaml\n(.*?)```"), regexp.MustCompile(`(?m)^(features|tasks):`)
	for _, page := range pages {
		data, err := os.ReadFile(page)
		Must(t, err)
		for _, block := range fenced.FindAllStringSubmatch(string(data), -1) {
			if !ofAPlan.MatchString(block[1]) {
				examples = append(examples, block[1])
			}
		}
	}
	Equal(t, "the docs have examples", len(examples) > 5, true)
	for _, example := range examples {
		_, err := sources{project: example}.load(t)
		Must(t, err, validate(example))
	}
	for _, bad := range []string{
		"mdoel: a", "agent: hal", "max_time: soon", "image: {bases: a}", "gates: {test: {cmd: a}}",
		"prices: {m: {input: 1}}",
	} {
		Equal(t, bad+" is refused", validate(bad) != nil, true)
	}
}
