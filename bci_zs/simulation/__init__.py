"""The virtual amplifier's signal."""

# The stimuli of Caceres et al. 2017, after Mitchell et al. 2008: twelve categories of five nouns.
PAPER_CLASSES = (
    "bear", "cat", "cow", "dog", "horse",
    "arm", "eye", "foot", "hand", "leg",
    "apartment", "barn", "church", "house", "igloo",
    "arch", "chimney", "closet", "door", "window",
    "coat", "dress", "pants", "shirt", "skirt",
    "bed", "chair", "desk", "dresser", "table",
    "ant", "bee", "beetle", "butterfly", "fly",
    "bottle", "cup", "glass", "knife", "spoon",
    "bell", "key", "refrigerator", "telephone", "watch",
    "chisel", "hammer", "pliers", "saw", "screwdriver",
    "carrot", "celery", "corn", "lettuce", "tomato",
    "airplane", "bicycle", "car", "train", "truck",
)  # fmt: skip
