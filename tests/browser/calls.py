"""Calls a function that a module under pages/ exports."""


def call(page, site, module, function, argument=None):
    page.goto(site)
    script = "async ([module, name, argument]) => (await import(`/pages/${module}.js`))[name](argument)"
    return page.evaluate(script, [module, function, argument])
