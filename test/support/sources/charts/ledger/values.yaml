image: ledger:1

# By event, or `test`. On the sandbox, the tag `endless` keeps a hook running, and `broken` keeps it from starting.
hookImages: {}
# By event, or `test`.
exitCodes: {}
