// The Studio's schema for one feature of a ralphProject.
const choice = (name, title, list, initialValue) => ({name, title, type: 'string', options: {list}, initialValue})
const strings = (name, title, description) => ({name, title, description, type: 'array', of: [{type: 'string'}]})

export default {
  name: 'ralphFeature',
  title: 'Feature',
  type: 'object',
  fieldsets: [{name: 'results', title: 'Results', description: 'ralph-box writes these'}],
  fields: [
    {
      name: 'id',
      title: 'Id',
      type: 'string',
      description: 'Such as 001 or 000a',
      validation: (rule) => rule.required().warning('Without an id, a feature goes by its position'),
    },
    choice('type', 'Type', ['feature', 'bug', 'refactor', 'test', 'spike', 'docs', 'chore']),
    {name: 'category', type: 'string'},
    choice('priority', 'Priority', ['critical', 'high', 'medium', 'low'], 'medium'),
    {name: 'description', type: 'text', rows: 3, validation: (rule) => rule.required()},
    strings('steps', 'Steps'),
    {name: 'estimated_complexity', title: 'Estimated complexity', type: 'string', description: 'Such as small, medium or large'},
    strings('depends_on', 'Depends on', 'The ids of the features that must be done first'),
    strings('test_files', 'Test files', 'Paths in the project'),
    {
      name: 'acceptance_criteria',
      title: 'Acceptance criteria',
      type: 'object',
      fields: [
        strings('unit_tests', 'Unit tests'),
        strings('e2e_tests', 'End-to-end tests'),
        strings('manual_checks', 'Manual checks'),
      ],
    },
    strings('allow_changes', 'Allow changes', 'The gate definitions and tests that this feature may weaken'),
    {name: 'regression_test', title: 'Regression test', type: 'boolean', description: 'Off lets a bug be fixed without a test that proves it'},
    {name: 'passes', type: 'boolean', initialValue: false, fieldset: 'results'},
    {
      name: 'iterations_taken',
      title: 'Iterations taken',
      type: 'number',
      initialValue: 0,
      fieldset: 'results',
      validation: (rule) => rule.integer().min(0),
    },
    {
      name: 'blocked_reason',
      title: 'Blocked reason',
      type: 'text',
      rows: 2,
      description: 'Clear it to let the feature be tried again',
      fieldset: 'results',
    },
  ],
  preview: {
    select: {id: 'id', description: 'description', passes: 'passes', blocked: 'blocked_reason'},
    prepare: ({id, description, passes, blocked}) => ({
      title: [id, description].filter(Boolean).join(' '),
      subtitle: passes ? 'Done' : blocked ? `Blocked: ${blocked}` : 'Open',
    }),
  },
}
