def facts(person, **filters):
    return {f"{f['subject']} {f['predicate']} {f['object']}" for f in person.tool("find_facts", limit=1000, **filters)}


def edges(pairs):
    return "Service,Depends on\n" + "\n".join(f"{dependent},{dependency}" for dependent, dependency in pairs)
