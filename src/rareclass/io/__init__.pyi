from .models import load_model as load_model
from .models import save_model as save_model
from .reading import read_table as read_table
