# Prints the attributes and columns of the shell's results, for api.txt.
# A function that returns a new sort of table or record needs a line in results below.

def visit(path, value):
    if type(value) == "list":
        for item in value[:1]:
            visit(path + "[]", item)
        return
    if type(value) == "table":
        # Samples, ranks and qualities are data.
        parts = {name: value[name] for name in value.columns if name[0].islower()}
    elif type(value) in ("NoneType", "bool", "int", "float", "string", "tuple", "dict", "time.duration"):
        return
    else:
        path = path if type(value) == "record" else type(value)
        parts = {name: getattr(value, name) for name in dir(value)}
    for name, part in parts.items():
        if type(part) != "builtin_function_or_method":
            print(path + "." + name)
            visit(path + "." + name, part)

def results():
    m, net, x = simulate(), mlp(1, 1), zeros(1)
    m.write_folder("reads", samples=1, reads=200)
    m.write_reference("train.fa")
    study, model = amplicon("reads"), train_classifier(m.variants)
    mates = read_pairs("reads/S01_R1.fastq.gz", "reads/S01_R2.fastq.gz")
    denoised = [denoise(side, errors) for side, errors in zip(mates, study.errors)]
    return {
        "align()": align("ACGT", ["ACGT"]),
        "classify()": classify(m.variants[:1], model),
        "compare_centre()": compare_centre(mates[0]),
        "count_transitions()": count_transitions(mates[0]),
        "devices()": devices(),
        "merge_pairs()": merge_pairs(*denoised),
        "network.connections()": net.connections(),
        "network.nodes()": net.nodes(),
        "pcoa()": pcoa(diversity(table(feature=["a", "b"], x=[1, 2], y=[2, 1]))),
        "rarefaction_curves()": rarefaction_curves(study.table),
        "trim()": trim("reads", "trimmed", primers="ACGTACGT,ACGTACGT", keep_untrimmed=True),
        "read_sequences()": read_sequences("train.fa"),
        "remove_bimeras()": remove_bimeras(study.table),
        "sequence_table()": sequence_table({"S01": denoised[0]}),
        "variables()": variables(),
    }, [
        align("A", "A"), compare(lambda: 1, devices="cpu", repeats=1), denoised[0], device(), diversity(study.table), inspect("reads"), m,
        mates[0], model, net, plot([1]), population(net), profile(x.tolist()), quality_filter(), stats(), study, x,
        tune("const N = 1;", {"N": [2]}, lambda k: argmax(tensor([k.N])), devices="cpu", repeats=1),
    ]

anonymous, described = results()
for call, value in anonymous.items():
    visit(call, value)
for value in described:
    visit("", value)
if hasattr(zeros(1), "T"):  # dir() leaves it out
    print("tensor.T")
