"""Where sequences come from: lines, tables, event logs, documents, labelled texts and graphs."""
