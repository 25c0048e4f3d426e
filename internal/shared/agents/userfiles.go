package agents

// UserFiles are the user's own instructions for an agent, in one of the folders where the agent looks for them. A box
// gets copies if share_agent_files is on. Settings, logins and history lie in the same folders, so only what is named
// here can go.
type UserFiles struct {
	// Folder lies below the home folder, and is empty for the home folder itself. In a box it lies below the agent's
	// TempHome, if it has one.
	Folder string
	// Variable names another place for Folder on the user's machine, if it is set there.
	Variable string

	// These are paths in Folder.
	Instructions []string // Markdown files that the agent reads at every start
	Prompts      []string // folders of rules, subagents or commands, each of which is one Markdown or TOML file
	Skills       []string // folders of skills, each of which is a folder with a SKILL.md
}

// commonSkills is where several agents look for skills, besides their own folders.
var commonSkills = UserFiles{Skills: []string{".agents/skills"}}
