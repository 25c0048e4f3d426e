package model

// listed has the vendors' standard prices: input, output, cache read and cache
// write.
//
// The prices are those of 25 December 2026, which docs/reference/agents.md also states. They come from these sources:
//   - claude-opus-5-6 and claude-sonnet-5-6: the list cost that Claude Code 2.1.358 reports for scripted usage.
//   - gpt-6.3-astra and gpt-6.2-sol: their pages in OpenAI's API documentation.
//   - gpt-6.2-astra: LiteLLM's announcement that gpt-6.3-astra has the same prices.
//   - All others: the catalogue in opencode 1.19.6.
//
// A model has one price, so long-context tiers are not counted. They begin above 100,000 input tokens for
// claude-haiku-5-5, 200,000 for Gemini's Pro models and 272,000 for recent GPT models.
var listed = Prices{
	"claude-fable-5":    {10, 50, 1, 12.5},
	"claude-fable-5-1":  {10, 50, 0.25, 12.5},
	"claude-fable-5-2":  {8, 40, 0.2, 10},
	"claude-haiku-4-5":  {1, 5, 0.1, 1.25},
	"claude-haiku-5-5":  {0.1, 0.5, 0.01, 0.125},
	"claude-opus-4-5":   {5, 25, 0.5, 6.25},
	"claude-opus-4-6":   {5, 25, 0.5, 6.25},
	"claude-opus-4-7":   {5, 25, 0.5, 6.25},
	"claude-opus-4-8":   {5, 25, 0.5, 6.25},
	"claude-opus-5":     {5, 25, 0.5, 6.25},
	"claude-opus-5-5":   {4, 20, 0.2, 5},
	"claude-opus-5-6":   {4, 20, 0.2, 5},
	"claude-sonnet-4-5": {3, 15, 0.3, 3.75},
	"claude-sonnet-4-6": {3, 15, 0.3, 3.75},
	"claude-sonnet-5":   {2, 10, 0.2, 2.5},
	"claude-sonnet-5-5": {2, 10, 0.1, 2.5},
	"claude-sonnet-5-6": {2, 10, 0.1, 2.5},

	"gpt-4.1":                  {2, 8, 0.5, 2},
	"gpt-4.1-mini":             {0.4, 1.6, 0.1, 0.4},
	"gpt-4o":                   {2.5, 10, 1.25, 2.5},
	"gpt-4o-2024-05-13":        {5, 15, 5, 5},
	"gpt-4o-mini":              {0.15, 0.6, 0.075, 0.15},
	"gpt-5":                    {1.25, 10, 0.125, 1.25},
	"gpt-5-mini":               {0.25, 2, 0.025, 0.25},
	"gpt-5-nano":               {0.05, 0.4, 0.005, 0.05},
	"gpt-5-pro":                {15, 120, 15, 15},
	"gpt-5.1":                  {1.25, 10, 0.125, 1.25},
	"gpt-5.2":                  {1.75, 14, 0.175, 1.75},
	"gpt-5.2-pro":              {21, 168, 21, 21},
	"gpt-5.3-codex":            {1.75, 14, 0.175, 1.75},
	"gpt-5.3-codex-spark":      {1.75, 14, 0.175, 1.75},
	"gpt-5.4":                  {2.5, 15, 0.25, 2.5},
	"gpt-5.4-mini":             {0.75, 4.5, 0.075, 0.75},
	"gpt-5.4-nano":             {0.2, 1.25, 0.02, 0.2},
	"gpt-5.4-pro":              {30, 180, 30, 30},
	"gpt-5.5":                  {5, 30, 0.5, 5},
	"gpt-5.5-pro":              {30, 180, 30, 30},
	"gpt-5.6":                  {4, 20, 0.4, 5},
	"gpt-5.6-luna":             {0.2, 1.2, 0.02, 0.25},
	"gpt-5.6-sol":              {4, 20, 0.4, 5},
	"gpt-5.6-terra":            {2, 12, 0.2, 2.5},
	"gpt-6-astra":              {10, 50, 1, 12.5},
	"gpt-6-luna":               {0.1, 0.5, 0.01, 0.125},
	"gpt-6-sol":                {2, 10, 0.2, 2.5},
	"gpt-6.1-sol":              {2, 10, 0.1, 2.5},
	"gpt-6.1-terra":            {1, 5, 0.05, 1.25},
	"gpt-6.2-astra":            {8, 40, 0.4, 10},
	"gpt-6.2-sol":              {2, 10, 0.1, 2.5},
	"gpt-6.3-astra":            {8, 40, 0.4, 10},
	"gpt-daybreak-blue-latest": {4, 20, 0.4, 5},
	"gpt-daybreak-red-latest":  {12.5, 75, 1.25, 15.625},
	"o3":                       {2, 8, 0.5, 2},
	"o3-pro":                   {20, 80, 20, 20},
	"o4-mini":                  {1.1, 4.4, 0.275, 1.1},

	"gemini-2.5-flash":                   {0.3, 2.5, 0.03, 0.3},
	"gemini-2.5-flash-lite":              {0.1, 0.4, 0.01, 0.1},
	"gemini-2.5-pro":                     {1.25, 10, 0.125, 1.25},
	"gemini-3-flash-preview":             {0.5, 3, 0.05, 0.5},
	"gemini-3.1-flash-lite":              {0.25, 1.5, 0.025, 0.25},
	"gemini-3.1-pro-preview":             {2, 12, 0.2, 2},
	"gemini-3.1-pro-preview-customtools": {2, 12, 0.2, 2},
	"gemini-3.5-flash":                   {1.5, 9, 0.15, 1.5},
	"gemini-3.5-flash-lite":              {0.3, 2.5, 0.03, 0.3},
	"gemini-3.6-flash":                   {0.75, 3.75, 0.075, 0.75},
	"gemini-3.7-flash":                   {0.75, 3.75, 0.075, 0.75},
	"gemini-3.8-flash":                   {0.75, 3.75, 0.075, 0.75},
	"gemini-4-argon":                     {2, 10, 0.1, 2},
	"gemini-4-carbon":                    {2, 10, 0.1, 2},
	"gemini-4-hydrogen":                  {1.5, 7.5, 0.075, 1.5},
	"gemini-flash-latest":                {0.75, 3.75, 0.075, 0.75},
	"gemini-flash-lite-latest":           {0.3, 2.5, 0.03, 0.3},
	"gemini-pro-latest":                  {2, 12, 0.2, 2},
}
