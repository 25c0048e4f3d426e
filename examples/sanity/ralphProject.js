// The Studio's schema for a plan. Its features are in ralphFeature.js.
export default {
  name: 'ralphProject',
  title: 'Plan',
  type: 'document',
  fields: [
    {name: 'project', type: 'string', validation: (rule) => rule.required()},
    {name: 'description', type: 'text', rows: 3},
    {name: 'schema_version', title: 'Schema version', type: 'string', initialValue: '2.0'},
    {
      name: 'features',
      type: 'array',
      of: [{type: 'ralphFeature'}],
      description: 'Taken by priority, then in this order. A run sees an edit once it is published.',
    },
  ],
  preview: {select: {title: 'project', subtitle: 'description'}},
}
