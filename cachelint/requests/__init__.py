"""From symbolic arguments to one provider-neutral Request."""
