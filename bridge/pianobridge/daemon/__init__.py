"""The three processes of `pianobridge run`. docs/design.md says what each owns."""
