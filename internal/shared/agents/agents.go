// Package agents is the table of the coding agents that ralph-box can run. The config, the images, the gateway's
// keys and the loop all read it, so no other code needs to know an agent by its name.
//
// To add an agent, write its entry and its install script here, list the entry in All, and give it a parser in
// loop/internal/agent.
package agents

import (
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/shared/link"
	"github.com/ralph-box/ralph-box/internal/shared/model"
)

// All lists the agents in the order of the help text. That is also the order of an image's layers, so the image is
// the same whichever of two agents is the fallback.
var All = []*Agent{claude, codex, gemini, opencode, copilot, cursor, custom, manual}

// Default works unless the user chooses another agent.
var Default = claude

// defaultJudges judge criteria in prose unless the user chooses a judge. The first is preferred.
var defaultJudges = []*Agent{codex, claude}

// An Agent is all that ralph-box knows of one coding agent, except how to parse its output.
type Agent struct {
	Name    string // as in --agent
	Title   string // as in messages
	Program string // looked up in PATH; the manual agent has none

	// Install is the shell script that adds the agent to an image, if there is anything to add. It runs as root,
	// and can use the functions of images/context/lib.sh.
	Install string
	// FromNPM means that Install needs npm, and uses the host's npm mirror.
	FromNPM bool

	// Command returns the arguments and variables with which Program runs one turn. The prompt comes on stdin.
	Command func(Turn) (args, env []string)
	// TempHome is set for an agent that takes some of its settings only from files.
	TempHome *TempHome
	// UsesHooks means that the agent calls the hooks in Turn.Hooks.
	UsesHooks bool
	// InstructionFile is the project's file that the agent reads by itself, if `learn` may write lessons to it.
	InstructionFile string
	// UserFiles says where the agent finds the user's own instructions, skills, subagents and commands.
	UserFiles []UserFiles

	// Vendors are those whose keys the agent can use. A box can spend on these and on no other.
	Vendors []model.Vendor
	// MayUseClaudeSubscription is set for the one agent that Anthropic's terms allow that.
	MayUseClaudeSubscription bool
	// Direct is set for an agent that cannot be pointed at the gateway.
	Direct *Direct
	// vendorInModel means that a model's name can choose one of the vendors, as in "openai/gpt-5".
	vendorInModel bool
	// hasOwnVendor means that the first vendor is the only one for a model whose name chooses none.
	hasOwnVendor bool
}

// A TempHome is a folder of settings that is made for one turn and removed after it.
type TempHome struct {
	Variable string // gives the agent the folder's path
	Files    []folder.File
}

// Direct describes an agent that talks to its one vendor itself. Its box can read the real key, so the user must
// hand that over by name. No cap on cost or tokens can be kept.
type Direct struct {
	Hosts []string // are added to the box's allowlist
}

// A Turn is what a command line is made from.
type Turn struct {
	link.Agent
	Dir       string // the checkout
	ModelURL  string // the gateway
	MemoryURL string
	Hooks     string // a JSON object, or empty
	// IsReview asks for the program's read-only mode, and for none of the project's or the user's instructions.
	IsReview bool
}

// arguments returns the given arguments, then the model, then the user's own arguments.
func (t Turn) arguments(first ...string) []string {
	if t.Model != "" {
		first = append(first, "--model="+t.Model)
	}
	return slices.Concat(first, t.Args)
}

// key returns the turn's key for a vendor, and reports whether it has one.
func (t Turn) key(vendor model.Vendor) (link.Key, bool) {
	for _, key := range t.Keys {
		if key.Vendor == vendor {
			return key, true
		}
	}
	return link.Key{}, false
}

// Named returns the agent of a name. For any other name, such as that of an unset fallback, it returns an empty entry.
func Named(name string) *Agent {
	for _, a := range All {
		if a.Name == name {
			return a
		}
	}
	return &Agent{}
}

// Names returns the name of every agent.
func Names() []string {
	var names []string
	for _, a := range All {
		names = append(names, a.Name)
	}
	return names
}

// VerifierNames returns the names of the agents that can observe or judge for the verifier, whose boxes reach
// nothing but the gateway.
func VerifierNames() []string {
	var names []string
	for _, a := range All {
		if a.UsesGateway() {
			names = append(names, a.Name)
		}
	}
	return names
}

// InstructionFiles returns each agent's InstructionFile once, in the order of All.
func InstructionFiles() []string {
	var files []string
	for _, a := range All {
		if a.InstructionFile != "" && !slices.Contains(files, a.InstructionFile) {
			files = append(files, a.InstructionFile)
		}
	}
	return files
}

// instructionNames are the files and folders from which some agent takes instructions or settings by itself, in
// lower case.
var instructionNames = []string{
	"claude.md", "claude.local.md", "agents.md", "agents.override.md", "gemini.md", ".cursorrules", ".mcp.json",
	"opencode.json", "opencode.jsonc", ".agents", ".claude", ".codex", ".cursor", ".gemini", ".opencode",
	"copilot-instructions.md",
}

// Instructs reports whether an agent may take instructions or settings from a file of the project, unasked.
func Instructs(name string) bool {
	parts := strings.Split(strings.ToLower(name), "/")
	return slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(instructionNames, part) })
}

// Judges returns the default judges of a builder's work, the preferred one first. A judge from another vendor than
// the builder's comes before one from the same.
func Judges(builder link.Agent) []*Agent {
	builderVendors := Named(builder.Name).VendorsFor(builder.Model)
	var others, same []*Agent
	for _, judge := range defaultJudges {
		if slices.Equal(judge.Vendors, builderVendors) {
			same = append(same, judge)
		} else {
			others = append(others, judge)
		}
	}
	return append(others, same...)
}

// UsesGateway reports whether the agent's requests to its model pass the gateway.
func (a *Agent) UsesGateway() bool { return len(a.Vendors) > 0 && a.Direct == nil }

// VendorsFor returns the vendors whose keys the agent can use with a model, which may be unset.
func (a *Agent) VendorsFor(modelName string) []model.Vendor {
	prefix, _, _ := strings.Cut(modelName, "/")
	if vendor := model.Vendor(prefix); a.vendorInModel && slices.Contains(a.Vendors, vendor) {
		return []model.Vendor{vendor}
	}
	if a.hasOwnVendor {
		return a.Vendors[:1]
	}
	return a.Vendors
}
