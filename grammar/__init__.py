"""The Lark and TextMate grammars, installed as `hxdsl.grammar`."""
